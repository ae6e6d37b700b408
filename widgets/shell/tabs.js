// A row of tabs over the panel that is open. A panel is mounted once, so it keeps what was typed.
import { errorBox, fill, h, onChange } from "../lib/dom.js";

export function createTabs(place, panels, contextFor, open) {
  const bar = h("div.xe-tabs", { role: "tablist", onkeydown: moveByArrow });
  const failure = errorBox();
  const body = h("div.xe-tab-body", {}, failure.element);
  const mounted = new Map();
  let active = null;

  function moveByArrow(event) {
    const step = { ArrowLeft: "previousSibling", ArrowRight: "nextSibling" }[event.key];
    event.target[step]?.focus();
  }

  const tabButton = ({ id, title }) =>
    h("button.xe-tab", { role: "tab", "data-tab": id, onclick: () => open(id) }, title);
  const drawBar = onChange((tabs) => fill(bar, tabs.map(tabButton)));

  function mount(id) {
    const element = h(`div.xe-panel.xe-panel-${id}`, { role: "tabpanel" });
    body.append(element);
    mounted.set(id, { element, ...panels.get(id).mount(element, contextFor(id)) });
  }

  return {
    element: h(`div.xe-${place}`, {}, bar, body),
    /** The open panel, as its `mount` returned it. */
    current: () => mounted.get(active),
    update(state) {
      drawBar(state.tabs);
      for (const tab of bar.children) tab.ariaSelected = `${tab.dataset.tab === state.active}`;
      if (active !== state.active) mounted.get(active)?.leave?.();
      active = state.active;
      if (active && !mounted.has(active)) mount(active);
      for (const [id, panel] of mounted) panel.element.hidden = id !== active || !!state.error;
      failure.show(state.error);
      if (active && !state.error) mounted.get(active).update(state.data);
    },
    destroy() {
      for (const panel of mounted.values()) panel.destroy?.();
    },
  };
}
