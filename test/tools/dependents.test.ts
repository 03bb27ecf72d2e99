import { describe, expect, it } from "vitest";
import { diskFiles } from "../../src/files/disk.ts";
import { workbench } from "./workbench.ts";

const SHOP = {
  "cart.py": `class Cart:
    def __init__(self):
        self.items = []

    def total(self):
        return sum(self.items)

    def pay(self):
        return self.total()

    def unused(self):
        pass
`,
  "gift.py": `from cart import Cart

class GiftCart(Cart):
    def total(self):
        return 0

class Basket(Cart):
    pass
`,
  "order.py": "def place(cart):\n    return cart.total()\n\ndef subtotal():\n    # Not the total.\n    return 1\n",
  "tests/test_cart.py": "def test_total(cart):\n    assert cart.total() == 0\n",
  "web.js": "function show(cart) {\n  return cart.total;\n}\n",
};
const TOTAL =
  "[Cart.total: mentioned in Cart.pay order.py#place; also defined as gift.py#GiftCart.total] [Cart is extended by gift.py#GiftCart,Basket]";
const lastLine = ({ text }) => text.split("\n").at(-1);

describe("what depends on a definition", () => {
  it("follows it in a read, as targets that can be read in turn", async () => {
    const { call } = workbench(SHOP);
    const { text } = await call("read_file", { targets: ["cart.py#total", "order.py#subtotal"] });
    expect(text).toContain(`return sum(self.items)\n${TOTAL}\n[order.py:4-6 subtotal]`);
    expect((await call("read_file", { targets: ["gift.py#GiftCart,Basket"] })).text).toContain("class Basket(Cart)");
  });

  it("names a constructor's subclasses, and says nothing where there is nothing to say", async () => {
    const { call } = workbench(SHOP);
    expect(lastLine(await call("read_file", { symbol: "Cart.__init__" }))).toBe(
      "[Cart is extended by gift.py#GiftCart,Basket]",
    );
    expect(lastLine(await call("read_file", { symbol: "place" }))).toBe("    return cart.total()");
  });

  it("names a class's subclasses once for all its methods", async () => {
    const { text } = await workbench(SHOP).call("read_file", { targets: ["cart.py#total,pay,unused"] });
    expect(text.match(/is extended by/g)).toHaveLength(1);
  });

  it("comes with an edit, unless the request already holds it", async () => {
    const edit = { path: "cart.py", old_string: "sum(self.items)", new_string: "len(self.items)" };
    expect(lastLine(await workbench(SHOP, { approvals: "edits" }).turn("edit_file", edit))).toBe(TOTAL);
    const { turn } = workbench(SHOP, { approvals: "edits" });
    await turn("read_file", { targets: ["cart.py#total"] });
    expect((await turn("edit_file", edit)).text).not.toContain("mentioned in");
  });

  it.each([
    ["go", "package a\n\nfunc total() int { return 1 }\n", "package a\n\nfunc (o *Order) Place() { total() }\n"],
    ["rs", "pub fn total() -> u8 { 1 }\n", "impl Order {\n    fn Place() { total(); }\n}\n"],
    ["ts", "export function total() {}\n", "import { total } from './a';\nclass Order {\n  Place() { total(); }\n}\n"],
  ])("is found in .%s files", async (extension, defining, using) => {
    const { call } = workbench({ [`a.${extension}`]: defining, [`b.${extension}`]: using });
    expect(lastLine(await call("read_file", { symbol: "total" }))).toBe(
      `[total: mentioned in b.${extension}#Order.Place]`,
    );
  });

  it("is left out for a common name, until the language server tells the uses apart", async () => {
    const users = Array.from({ length: 30 }, (_, n) => `def use${n}(x):\n    return x.get()\n`).join("");
    const tree = { "a.py": "def get():\n    pass\n", "b.py": users };
    expect(lastLine(await workbench(tree).call("read_file", { symbol: "get" }))).toBe("    pass");
    const references = async () => [{ path: bench.at("b.py"), line: 4 }];
    const bench = workbench(tree, {}, { files: { ...diskFiles, references } });
    expect(lastLine(await bench.call("read_file", { symbol: "get" }))).toBe("[get: mentioned in b.py#use1]");
  });

  it("leaves out excluded files, and is not sent under the preset off", async () => {
    const bench = workbench({ ...SHOP, ".tokenfoldignore": "order.py" });
    expect((await bench.call("read_file", { targets: ["cart.py#total"] })).text).not.toContain("order.py");
    const plain = await bench.newAgent(undefined, "off").call("read_file", { targets: ["cart.py#total"] });
    expect(lastLine(plain)).toBe("        return sum(self.items)");
  });
});
