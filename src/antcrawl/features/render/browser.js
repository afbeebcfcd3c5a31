// Runs in each page before its own scripts. It tells when the page has settled, and writes it out.
(() => {
  const LONGEST_AWAITED_TIMER = 2000;
  const address = location.href;

  // A tab is used again, and no page's result may depend on the one before.
  if (window === top && location.protocol !== "about:") {
    localStorage.clear();
    sessionStorage.clear();
  }

  const watchTimers = (longest) => {
    const pending = new Set();
    const { setTimeout: set, clearTimeout: clear } = window;
    window.setTimeout = (handler, delay, ...rest) => {
      const id = set(handler, delay, ...rest);
      if (!(delay > longest)) {
        pending.add(id);
        set(() => pending.delete(id), delay);
      }
      return id;
    };
    window.clearTimeout = (id) => {
      pending.delete(id);
      clear(id);
    };
    return pending;
  };
  const timers = watchTimers(LONGEST_AWAITED_TIMER);

  const shadowRootsIn = (root) =>
    [...root.querySelectorAll("*")].flatMap(({ shadowRoot }) =>
      shadowRoot ? [shadowRoot, ...shadowRootsIn(shadowRoot)] : [],
    );

  const tag = (name, attributes) => Object.assign(document.createElement(name), attributes).outerHTML;

  const state = () => [timers.size > 0 || document.readyState !== "complete", document.querySelectorAll("*").length];

  const html = (destination) => {
    const root = document.documentElement;
    if (!root) return "";
    let added = '<meta charset="utf-8">';
    // After pushState, relative links count from the new address.
    if (location.href.split("#")[0] !== address.split("#")[0] && !document.querySelector("base[href]")) {
      added += tag("base", { href: location.href });
    }
    if (destination) added += tag("meta", { httpEquiv: "refresh", content: `0;url=${destination}` });
    const inner = root.getHTML ? root.getHTML({ shadowRoots: shadowRootsIn(document) }) : root.innerHTML;
    const opening = root.cloneNode().outerHTML.replace(/<\/[^<]*$/, "");
    return `<!doctype html>${opening}${inner.replace(/^(<head[^>]*>)?/, (head) => head + added)}</html>`;
  };

  Object.defineProperty(window, "__antcrawl", { value: Object.freeze({ state, html, watchTimers }) });
})();
