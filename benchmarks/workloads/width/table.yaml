each: tr
fields:
  name: td
  cells: {each: td}
