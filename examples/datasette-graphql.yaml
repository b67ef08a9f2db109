# The items of datasette-csv.yaml, from GraphQL. The cursor goes into the query's variables.
args: {site: null}
start:
  url: ${site}/graphql
  body:
    query: "query ($after: String) { products(first: 100, after: $after) {
      nodes { sku name price stock } pageInfo { endCursor } } }"
locale: en
each: data.products.nodes
next: {json: data.products.pageInfo.endCursor, param: variables.after}
key: sku
fields:
  sku: {json: sku, expr: "value.removeprefix('SKU:').strip()"}
  name: name
  amount: {json: price, type: number}
  currency: {json: price, re: "[£$]|[A-Z]{3}", expr: "{'£': 'GBP', '$': 'USD'}.get(value, value)"}
  in_stock: {json: stock, expr: value == 'In stock'}
