// Suggests commands while one is being typed.
import { fill, h, page, t } from "./ui.js";

export function suggestions(text, onPick) {
  const list = h("ul.suggestions", { id: "suggestions", role: "listbox", "aria-label": t("console.chat.commands"), hidden: true });
  let matches = [], chosen = 0;
  text.setAttribute("aria-controls", list.id);
  text.setAttribute("aria-autocomplete", "list");
  text.addEventListener("blur", () => show([]));
  text.addEventListener("focus", update);

  function show(found, index = 0) {
    [matches, chosen, list.hidden] = [found, index, !found.length];
    fill(list, matches.map(option));
    text.ariaActiveDescendantElement = list.children[chosen] ?? null;
    list.children[chosen]?.scrollIntoView({ block: "nearest" });
  }

  // A mouse press would take the focus, and so close the list before the click.
  const option = ({ name, description }, i) =>
    h("li", { role: "option", "aria-selected": String(i === chosen), onmousedown: (event) => event.preventDefault(), onclick: () => pick(name) },
      h("b", { dir: "ltr" }, `/${name}`), h("bdi.quiet", {}, description));

  function pick(name) {
    text.value = `/${name} `;
    onPick();
  }

  function update() {
    const typed = /^\/(\w*)$/.exec(text.value.toLowerCase());
    show(typed ? page.commands.filter(({ name }) => name.startsWith(typed[1])) : []);
  }

  /** Reports whether a key was for the list. Enter sends only a command that is written in full. */
  function takesKey(event) {
    if (list.hidden || event.shiftKey) return false;
    const { name } = matches[chosen];
    const move = { ArrowDown: 1, ArrowUp: matches.length - 1 }[event.key];
    if (move !== undefined) show(matches, (chosen + move) % matches.length);
    else if (event.key === "Escape") show([]);
    else if (event.key === "Tab" || (event.key === "Enter" && text.value !== `/${name}`)) pick(name);
    else return false;
    event.preventDefault();
    return true;
  }

  return { list, update, takesKey };
}
