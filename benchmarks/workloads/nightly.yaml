args: {sitemap: "http://127.0.0.1/sitemap.xml"}
start: {sitemap: "${sitemap}"}
refresh: 7d
fields: {name: h1}
