// Evaluated inside the page, to read it and to find things in it.
({
  content() {
    const root = document.documentElement;
    const broken = [...document.images].filter((image) => image.currentSrc && image.complete && !image.naturalWidth);
    const text = (document.body?.innerText ?? root.textContent).replace(/\s*\n\s*/g, "\n").trim();
    return {
      url: location.href.slice(0, 500),
      title: document.title.slice(0, 300),
      text: text.length > 3000 ? `${text.slice(0, 3000)}…` : text,
      canvas_count: document.querySelectorAll("canvas").length,
      broken_images: [...new Set(broken.map((image) => image.src.slice(0, 300)))].slice(0, 20),
      too_wide: root.scrollWidth > innerWidth,
    };
  },

  /** Scrolls through, so that what loads or fades in on sight has done so, and returns the page's size. */
  async unfold(tallest) {
    const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
    const drawn = () => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
    const root = document.documentElement;
    for (let top = 0; top < Math.min(root.scrollHeight, tallest); top += Math.max(innerHeight * 0.8, 400)) {
      scrollTo({ top, behavior: "instant" });
      await drawn();
    }
    await Promise.race([pause(3000), Promise.allSettled([...document.images].map((image) => image.decode()))]);
    scrollTo({ top: 0, behavior: "instant" });
    await drawn();
    for (const animation of document.getAnimations()) {
      if (Number.isFinite(animation.effect?.getComputedTiming().endTime)) animation.finish();
    }
    return { width: innerWidth, height: Math.max(root.scrollHeight, innerHeight) };
  },

  /** Returns where to click on what a CSS selector, or else a text, names. */
  locate(wanted) {
    const shown = (element) => element.getClientRects().length > 0 && getComputedStyle(element).visibility !== "hidden";
    const select = (selector) => [...document.querySelectorAll(selector)].filter(shown);
    const tidy = (text) => String(text ?? "").replace(/\s+/g, " ").trim().toLowerCase();
    const names = (element) => [element.innerText, element.ariaLabel, element.placeholder, element.title, element.type === "submit" ? element.value : ""].map(tidy);
    const text = tidy(wanted), controls = select("a, button, input, textarea, select, summary, label, [role], [onclick]");
    const named = (elements, test) => {
      const found = elements.filter((element) => names(element).some(test));
      return found.find((element) => !found.some((other) => other !== element && element.contains(other)));
    };
    let element = /^[#.[]/.test(wanted) ? null : named(controls, (name) => name === text);
    try {
      element ??= select(wanted)[0];
    } catch {
      // It is a text.
    }
    element ??= named(controls, (name) => name.includes(text)) ?? named(select("body *"), (name) => name === text);
    if (!element) return { problem: "nothing visible has that selector or text" };
    if (element.disabled) return { problem: "it is disabled" };
    element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    const box = element.getClientRects()[0], x = box.left + box.width / 2, y = box.top + box.height / 2;
    const top = document.elementFromPoint(x, y);
    if (!top) return { problem: "it is off the screen" };
    if (!element.contains(top) && top.closest("label")?.control !== element) return { problem: `it is covered by ${top.cloneNode().outerHTML.slice(0, 120)}` };
    return { x, y };
  },

  /** Readies the focused field to be typed over. A list takes the option at once. */
  field(text) {
    const element = document.activeElement;
    if (element?.tagName !== "SELECT") {
      element?.select?.();
      return element?.select || element?.isContentEditable ? { type: true } : { problem: "no field has the focus; click one first" };
    }
    const option = [...element.options].find(({ value, label }) => value === text || label === text);
    if (!option) return { problem: "the list has no such option" };
    element.blur();
    option.selected = true;
    for (const name of ["input", "change"]) element.dispatchEvent(new Event(name, { bubbles: true }));
    return {};
  },
})
