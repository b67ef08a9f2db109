start: http://127.0.0.1:23741/?k=${env.SHOP_KEY}
each: li
follow: a.next
fields: {name: a}
detail:
  link: a
  fields:
    price: {css: .price, type: number}
