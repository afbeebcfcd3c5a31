// Runs in each page that has actions, after browser.js. It presses, scrolls, and tells what that brought.
(() => {
  const LONGEST_AWAITED_TIMER = 10000;
  const MAX_CONTAINERS = 20;
  const MAX_STEPS = 200;
  const FEW_TEXTS = 3; // fewer new ones may be a clock or a counter
  const { setTimeout: set, requestAnimationFrame: nextFrame } = window;

  // The timers that were set since the last look. A slow one may be what brings the next part.
  const timers = __antcrawl.watchTimers(LONGEST_AWAITED_TIMER);

  const observed = new Map();
  const observing = IntersectionObserver.prototype;
  const { observe, unobserve, disconnect } = observing;
  observing.observe = function (target) {
    observe.call(this, target);
    observed.set(this, (observed.get(this) ?? new Set()).add(target));
  };
  observing.unobserve = function (target) {
    unobserve.call(this, target);
    observed.get(this)?.delete(target);
  };
  observing.disconnect = function () {
    disconnect.call(this);
    observed.delete(this);
  };

  const rootsIn = (root) => [
    root,
    ...[...root.querySelectorAll("*")].flatMap(({ shadowRoot }) => (shadowRoot ? rootsIn(shadowRoot) : [])),
  ];
  const find = (selector) => rootsIn(document).flatMap((root) => [...root.querySelectorAll(selector)]);
  const isShown = (element) => element.checkVisibility({ visibilityProperty: true });
  const countShown = () => find("*").filter(isShown).length;
  const frame = () =>
    new Promise((done) => {
      nextFrame(() => set(done));
      set(done, 100); // a page in the background gets no frames
    });

  const isValid = (selector) => {
    try {
      document.createDocumentFragment().querySelector(selector);
      return true;
    } catch {
      return false;
    }
  };
  const missing = (selectors) => selectors.filter((selector) => !find(selector).length);

  const links = new Set();
  const keepLinks = (anchors) => {
    for (const { href } of anchors) if (typeof href === "string") links.add(href);
  };
  const textsNow = () => {
    const found = new Set();
    for (const root of rootsIn(document)) {
      const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
      while (walker.nextNode()) if (walker.currentNode.data.trim()) found.add(walker.currentNode.data);
    }
    return found;
  };

  // Whether the page has anything that it never had before, and whether that took the place of what it had.
  const everShown = new Set();
  let lastTexts = new Set();
  let mostElements = 0;
  let mostShown = 0;
  let knownLinks = 0;
  const look = () => {
    const texts = textsNow();
    const [elements, shown] = [find("*").length, countShown()];
    keepLinks(find("a[href]"));
    const hasNewTexts = [...texts].filter((text) => !everShown.has(text)).length >= FEW_TEXTS;
    const grew = hasNewTexts || elements > mostElements || shown > mostShown || links.size > knownLinks;
    const lostTexts = [...lastTexts].filter((text) => !texts.has(text)).length;
    const replaced = hasNewTexts && lostTexts > FEW_TEXTS;
    for (const text of texts) everShown.add(text);
    [lastTexts, knownLinks] = [texts, links.size];
    [mostElements, mostShown] = [Math.max(mostElements, elements), Math.max(mostShown, shown)];
    return { grew, replaced };
  };

  const spent = new WeakSet();
  let pressed = null;
  let elementsBefore = 0;
  const buttons = (selector) =>
    find(selector).filter((one) => isShown(one) && !one.matches(":disabled, [aria-disabled=true]"));
  // As events on the element, and not at a point, so that a banner on top of it is no obstacle.
  const push = (element) => {
    for (const name of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
      element.dispatchEvent(new PointerEvent(name, { bubbles: true, cancelable: true, composed: true, view: window }));
    }
  };
  // Gives the number of buttons, or 0 if none is left to press.
  const press = (selector) => {
    const all = buttons(selector);
    pressed = all.find((one) => !spent.has(one));
    if (!pressed) return 0;
    elementsBefore = find("*").length;
    timers.clear();
    push(pressed);
    return all.length;
  };
  // After a press that brought nothing. If it closed what the press before had opened, that is opened again.
  const retire = () => {
    spent.add(pressed);
    if (pressed.isConnected && isShown(pressed) && find("*").length < elementsBefore) push(pressed);
  };

  const containers = () =>
    find("body, body *, :host *")
      .filter((one) => one.clientHeight && one !== document.scrollingElement)
      .filter((one) => /auto|scroll/.test(getComputedStyle(one).overflowY))
      .sort((one, other) => other.scrollHeight - one.scrollHeight)
      .slice(0, MAX_CONTAINERS);

  // Goes down a screen at a time from the first new element, since a jump could pass the one that the page watches.
  const sweep = async (box, fresh) => {
    const isPage = box === document.scrollingElement;
    const screen = isPage ? innerHeight : box.clientHeight;
    const end = box.scrollHeight - screen;
    if (end <= 0) return;
    const first = fresh.find((one) => one !== box && box.contains(one) && one.getClientRects().length);
    if (!isPage) box.scrollIntoView({ block: "end", behavior: "instant" });
    const offset = first ? first.getBoundingClientRect().top - (isPage ? 0 : box.getBoundingClientRect().top) : 0;
    let top = Math.max(0, box.scrollTop + Math.min(0, offset - screen));
    const step = Math.max(0.8 * screen, (end - top) / MAX_STEPS);
    for (; ; top += step) {
      box.scrollTo({ top: Math.min(top, end), behavior: "instant" });
      await frame();
      keepLinks(document.links);
      if (top >= end) return;
    }
  };
  const swept = new WeakSet();
  const scroll = async () => {
    timers.clear();
    const fresh = find("*").filter((one) => !swept.has(one));
    for (const one of fresh) swept.add(one);
    for (const box of [...containers(), document.scrollingElement]) if (box) await sweep(box, fresh);
  };
  // For a list that is too short to scroll, whose end never leaves the screen.
  const repeatScrollEvents = async () => {
    for (const box of containers()) box.dispatchEvent(new Event("scroll"));
    document.dispatchEvent(new Event("scroll", { bubbles: true }));
    for (const [observer, targets] of observed) {
      for (const target of targets) {
        unobserve.call(observer, target);
        observe.call(observer, target);
      }
    }
    await frame();
  };

  // Puts the links that the page has dropped since, and those that a press led to, at its end.
  const restoreLinks = (destinations) => {
    const present = new Set(find("a[href]").map(({ href }) => href));
    const lost = [...new Set([...links, ...destinations])].filter((href) => !present.has(href));
    if (!lost.length || !document.body) return;
    const holder = document.body.appendChild(Object.assign(document.createElement("div"), { hidden: true }));
    for (const href of lost) holder.append(Object.assign(document.createElement("a"), { href }));
  };

  const hasTimers = () => timers.size > 0;
  const calls = { isValid, missing, look, press, retire, scroll, repeatScrollEvents, hasTimers, restoreLinks };
  Object.defineProperty(window, "__antcrawlActions", { value: Object.freeze(calls) });
})();
