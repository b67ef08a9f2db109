# A table's CSV export, with its values cleaned. A price is "£4.60", "$4.60" or "4.60 EUR".
args: {site: null}
start: ${site}/shop/products.csv?_stream=on
locale: en
each: {table: table}
key: sku
fields:
  sku: {column: sku, expr: "value.removeprefix('SKU:').strip()"}
  name: {column: name}
  amount: {column: price, type: number}
  currency: {column: price, re: "[£$]|[A-Z]{3}", expr: "{'£': 'GBP', '$': 'USD'}.get(value, value)"}
  in_stock: {column: stock, expr: value == 'In stock'}
