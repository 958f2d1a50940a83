// The page as HTML, as a visitor meets it: open shadow trees are written out, and what styles hide is marked hidden.
(limit) => {
  const inert = document.implementation.createHTMLDocument(""); // No script or custom element runs in it.
  const childrenOf = (node) => {
    const slotted = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
    return slotted.length ? slotted : (node.shadowRoot ?? node).childNodes;
  };
  const copy = (node, shown) => {
    const twin = inert.importNode(node, false);
    if (shown && node instanceof Element && getComputedStyle(node).display === "none") {
      twin.setAttribute("hidden", "");
      shown = false;
    }
    for (const child of childrenOf(node)) twin.appendChild(copy(child, shown || node === document.body));
    return twin;
  };
  return document.documentElement ? copy(document.documentElement, false).outerHTML.slice(0, limit) : "";
}
