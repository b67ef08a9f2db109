// The document as it stands. Its doctype decides how the markup is parsed again.
() => {
  const doctype = document.doctype ? new XMLSerializer().serializeToString(document.doctype) : "";
  return doctype + (document.documentElement?.outerHTML ?? "");
}
