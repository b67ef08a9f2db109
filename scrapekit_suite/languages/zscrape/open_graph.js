// The built-in parser: what a page says about itself for link previews.
function ($) {
  const attribute = (css, name) => $(css).first().attr(name) || null;
  const meta = (test) => attribute(`meta[${test}]`, "content");

  const withQueryRewritten = (url) => {
    const mark = url.indexOf("?");
    if (mark < 0) return url;
    // The leading `&` keeps a second `?` from being dropped.
    const query = new URLSearchParams("&" + url.slice(mark + 1));
    const pairs = [...new Set(query.keys())].flatMap((name) =>
      query.getAll(name).map((value) => `${encodeURIComponent(name)}=${encodeURIComponent(value)}`),
    );
    return url.slice(0, mark + 1) + pairs.join("&");
  };

  const title = meta('property="og:title"') ?? meta('name="title"') ?? ($("title").first().text() || null);
  const desc =
    meta('property="og:description"') ?? meta('name="description"') ?? meta('http-equiv="description"');
  const isFlash = $('meta[property="og:video:type"], meta[name="og:video:type"]')
    .get()
    .some((type) => type.content.toLowerCase() === "application/x-shockwave-flash");
  const video = (isFlash && meta('property="og:video"')) || attribute('link[rel="video_src"]', "href");

  return {
    title: title?.trim() ?? null,
    desc: desc?.trim().replace(/<[^>]*>/g, "") ?? null,
    image: meta('property="og:image"'),
    video: video ? withQueryRewritten(video) : undefined,
  };
}
