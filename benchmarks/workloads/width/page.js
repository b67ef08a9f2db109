function ($) {
  return {title: $("title").text(), headings: $("h2").get().map(function (at) { return $(at).text(); })};
}
