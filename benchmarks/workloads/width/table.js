function ($) {
  return {rows: $("tr").get().map(function (row) { return row.firstChild.textContent; })};
}
