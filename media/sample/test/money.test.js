const assert = require("node:assert/strict");
const { describe, it } = require("node:test");
const { allocate, applyRate, format, parse } = require("../src/money");

describe("parse", () => {
  it("reads dollars and cents", () => assert.equal(parse("12.50"), 1250));
  it("reads a single decimal", () => assert.equal(parse("0.5"), 50));
  it("reads a sign, a symbol and separators", () => assert.equal(parse("-$1,200"), -120000));
  it("refuses fractions of a cent", () => assert.throws(() => parse("1.005"), RangeError));
});

describe("format", () => {
  it("pads the cents", () => assert.equal(format(705), "$7.05"));
  it("groups thousands", () => assert.equal(format(123456), "$1,234.56"));
  it("puts the sign first", () => assert.equal(format(-99), "-$0.99"));
});

describe("applyRate", () => {
  it("rounds a half up", () => assert.equal(applyRate(200, 725), 15));
  it("rounds a negative half down", () => assert.equal(applyRate(-200, 725), -15));
});

describe("allocate", () => {
  it("splits in proportion", () => assert.deepEqual(allocate(600, [1, 2, 3]), [100, 200, 300]));
  it("gives nothing to a weight of zero", () => assert.deepEqual(allocate(500, [0, 4]), [0, 500]));
  it("gives nothing when all weights are zero", () => assert.deepEqual(allocate(500, [0, 0]), [0, 0]));
});
