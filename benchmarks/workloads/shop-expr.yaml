# shop.yaml, with five expressions for each product.
start: http://127.0.0.1/list/1.html
pages:
  - match: /list/
    follow: [a.product-link, nav.pagination a]
  - match: /product/
    fields:
      url: {value: "${page.url}"}
      sku: {css: "div.product::attr(data-sku)", expr: "value.removeprefix('SKU-').lower()"}
      name: h1.product-name
      brand: a.brand
      price: {css: span.price, expr: round(number(value) * 100)}
      stock: {css: span.stock, hidden: true}
      in_stock: {expr: stock == 'In stock'}
      description: "div#description"
      features: {each: ul.features li, expr: "', '.join(value)"}
      images: {each: "div.gallery img::attr(src)"}
    where: price > 0
