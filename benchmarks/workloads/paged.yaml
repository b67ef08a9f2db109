start: http://127.0.0.1/api?page=1
each: results
next: {param: page, step: 1}
