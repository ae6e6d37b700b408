// One request in the making: its operands, its attributes, and what Python says would come of it.
import { button, errorBox, fill, h, latest, link, prose, select } from "../../lib/dom.js";
import { createFields } from "./fields.js";

export function createForm(app, op, close) {
  let operands = op.operands.map(() => null);
  const values = {};
  let cursor = 0;
  let handles = [];
  let valid = false;
  let committing = false;
  let open = true;

  const slots = h("div.xe-fields");
  const fields = createFields(values, () => refresh());
  const outcome = h("div.xe-outcome", { role: "status" });
  const failure = errorBox();
  const submit = button("Add", null, { type: "submit", className: "xe-button xe-primary" });
  const request = () => ({ op: op.name, operands, values });

  const refresh = latest(async () => {
    const reply = await failure.guard(app.call("preview", request()));
    if (!reply || !open) return;
    handles = reply.handles;
    valid = !!reply.shape;
    drawSlots();
    failure.show(reply.error?.message);
    fill(outcome, reply.shape ? ["→ ", h("code", {}, reply.shape)] : reply.hint);
    fields.update(reply.fields, reply.error?.attribute);
    fields.reveal(body);
    fill(submit, reply.forks ? "Fork and add" : "Add").title = reply.forks ?? "";
    submit.disabled = !valid;
    app.graph.setPicked(reply.picked);
    app.graph.setFaulty(reply.error?.nodes ?? []);
  });

  function put(index, handle) {
    operands[index] = handle;
    cursor = operands.includes(null) ? operands.indexOf(null) : operands.length;
    refresh();
  }

  function remove(index) {
    operands.splice(index, 1);
    cursor = operands.length;
    refresh();
  }

  function slot(index) {
    const name = op.operands[Math.min(index, op.operands.length - 1)] ?? "operand";
    const label = op.variadic && index >= op.operands.length - 1 ? `operand ${index}` : name;
    const spare = valid && !operands[index];
    const prompt = spare ? "(optional)" : index === cursor ? "Click a node" : "Choose";
    const list = select(
      [["", prompt], ...handles],
      operands[index] ?? "",
      (key) => put(index, key ? Number(key) : null),
      { "aria-label": label },
    );
    function aim() {
      cursor = index;
      drawSlots();
    }
    return h(
      index === cursor ? "div.xe-field.xe-aimed" : "div.xe-field",
      {},
      link(label, aim, { title: "Fill this with the next node that is clicked" }),
      h(
        "div.xe-row",
        {},
        list,
        op.variadic &&
          index < operands.length &&
          link("×", () => remove(index), { "aria-label": `Remove ${label}` }),
      ),
    );
  }

  function drawSlots() {
    const count = operands.length + (op.variadic ? 1 : 0);
    fill(
      slots,
      Array.from({ length: count }, (_, index) => slot(index)),
    );
  }

  async function useExample(event) {
    if (event.detail > 1) return; // A double click must not add the parameters twice.
    const reply = await failure.guard(app.call("example", { op: op.name }));
    if (!reply) return;
    operands = reply.operands;
    cursor = operands.length;
    for (const name of Object.keys(values)) delete values[name];
    fields.reset();
    refresh();
  }

  async function commit(event) {
    event.preventDefault();
    if (committing) return;
    committing = true;
    if ((await failure.guard(app.call("commit", request()))) !== undefined) close();
    committing = false;
  }

  if (op.variadic) operands = [];
  const takesOperands = op.variadic || op.operands.length > 0;
  const body = h(
    "div.xe-form-body",
    {},
    h(
      "div.xe-row",
      {},
      link("‹ Ops", close),
      h("b.xe-grow", { title: op.name }, op.name),
      takesOperands &&
        link("Example", useExample, { title: "Add parameters that suit this op, and use them" }),
    ),
    h("p.xe-muted", { title: op.doc }, prose(op.summary)),
    slots,
    fields.element,
  );
  const element = h(
    "form.xe-form",
    {
      onsubmit: commit,
      tabIndex: -1,
      onkeydown(event) {
        if (event.key === "Enter" && event.target === element) element.requestSubmit();
        if (event.key !== "Escape") return;
        event.stopPropagation();
        close();
      },
    },
    body,
    h("div.xe-form-foot", {}, fields.help, failure.element, h("div.xe-row", {}, outcome, submit)),
  );

  return {
    element,
    refresh() {
      open = true;
      refresh();
    },
    pick(name, handle) {
      if (!takesOperands) return false;
      element.focus({ preventScroll: true }); // so that Enter adds
      // With every slot full, a click replaces the last operand.
      const index = op.variadic ? cursor : Math.min(cursor, operands.length - 1);
      if (handle) put(index, handle);
      else {
        // Hold the slot now, so that a quick second click goes to the next one.
        operands[index] = 0;
        cursor = operands.includes(null) ? operands.indexOf(null) : operands.length;
        failure.guard(app.call("handle_of", { name })).then((found) => put(index, found ?? null));
      }
      return true;
    },
    leave() {
      open = false;
      app.graph.setPicked([]);
      app.graph.setFaulty([]);
    },
  };
}
