start: http://127.0.0.1/list/1.html
locale: en
each: div.card
follow: nav.pagination a
fields:
  list_price: {css: span.card-price, type: number}
detail:
  link: a.product-link
  fields:
    url: {value: "${page.url}"}
    sku: {css: "div.product::attr(data-sku)", required: true}
    name: h1.product-name
    brand: a.brand
    price: {css: span.price, type: number}
    stock: span.stock
    description: "div#description"
    features: {each: ul.features li}
    images: {each: div.gallery img, type: url}
