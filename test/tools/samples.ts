export const CART_PY = `import math

LIMIT = 3


class Cart:
    # The sum.
    @property
    def total(self):
        return sum(self.items)

    def clear(self):
        self.items = []


def discount(cart):
    return cart.total // 10


def clear():
    pass
`;

export const GUIDE_MD =
  "# Guide\n\n## Install, upgrade\n\nRun it.\n\n## Changes\n\n- One\n\n## 用法\n\n调用 discount。\n";

/** A class too large to send whole. */
export const LARGE_PY = `class Large:\n    """Doc."""\n\n${Array.from(
  { length: 40 },
  (_, n) => `    def step_${n}(self):\n${`        self.value = compute(self.value, ${n})\n`.repeat(15)}`,
).join("\n")}`;

const cell = (cell_type: string, source: string[], outputs?: object[]) => ({
  cell_type,
  metadata: {},
  outputs,
  source,
});
const plot = { output_type: "display_data", data: { "image/png": "QUJD".repeat(30_000), "text/plain": ["<Figure>"] } };
const printed = { output_type: "stream", text: Array.from({ length: 50 }, (_, n) => `row ${n}\n`) };
const cells = [
  cell("markdown", ["# 销售"]),
  cell("code", ['x = "a"\n', "plot(x)"], [plot]),
  cell("code", ["print(x)"], [printed]),
];
export const NOTEBOOK = `${JSON.stringify({ cells, metadata: { scale: 1 }, nbformat: 4 }, null, 1).replace('"scale": 1', '"scale": 1.0')}\n`;
