// Writes a 300 KB model with random weights, and a chat template, for testing against a real llama-server.
// Usage: node scripts/tiny-gguf.js FOLDER
import { writeFileSync } from "node:fs";
import { join } from "node:path";

const [WIDTH, FEED_FORWARD, ALIGNMENT] = [64, 128, 32];
const TYPES = { u32: 4, i32: 5, f32: 6, string: 8, array: 9 };
const TEMPLATE = `{%- if tools %}<|im_start|>system
Tools: {% for tool in tools %}{{ tool | tojson }} {% endfor %}<|im_end|>
{% endif %}{%- for message in messages %}<|im_start|>{{ message.role }}
{{ message.content or '' }}{%- for call in message.tool_calls or [] %}<tool_call>{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}</tool_call>{%- endfor %}<|im_end|>
{% endfor %}{%- if add_generation_prompt %}<|im_start|>assistant
{% endif %}`;

const u32 = (/** @type {number} */ value) => Buffer.from(Uint32Array.of(value).buffer);
const u64 = (/** @type {number} */ value) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
const f32 = (/** @type {number} */ value) => Buffer.from(Float32Array.of(value).buffer);
const string = (/** @type {string} */ text) => Buffer.concat([u64(Buffer.byteLength(text)), Buffer.from(text)]);
const typed = (/** @type {number} */ type, /** @type {Buffer[]} */ ...parts) => Buffer.concat([u32(type), ...parts]);
const array = (/** @type {number} */ type, /** @type {Buffer[]} */ items) =>
  typed(TYPES.array, u32(type), u64(items.length), ...items);
const aligned = (/** @type {Buffer} */ data) => Buffer.concat([data], Math.ceil(data.length / ALIGNMENT) * ALIGNMENT);

// Random bytes are not UTF-8, which the server refuses. So each token has a bias: towards ASCII, calls and endings.
const bytes = Array.from({ length: 256 }, (_, byte) => {
  const bias = '"}'.includes(String.fromCharCode(byte)) ? 0.3 : byte >= 32 && byte < 127 ? 0 : -3;
  return { text: `<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`, type: 6, bias };
});
const tokens = [
  { text: "<unk>", type: 2, bias: -3 },
  { text: "<s>", type: 3, bias: -3 },
  { text: "</s>", type: 3, bias: 0.3 },
  ...bytes,
  { text: "▁", type: 1, bias: 0 },
  { text: "<tool_call>", type: 4, bias: 0.3 },
];

let seed = 1;
function noise() {
  seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
  return (seed / 2 ** 32 - 0.5) * 0.04;
}

/**
 * @param {string} name
 * @param {number[]} shape
 * @param {(row: number) => number} [first] The first element of each row.
 */
function tensor(name, shape, first) {
  const [columns = 1, rows = 1] = shape;
  const value = (/** @type {number} */ at) =>
    shape.length === 1 ? 1 : first && at % columns === 0 ? first(at / columns) : noise();
  return {
    name: `${name}.weight`,
    shape,
    data: aligned(Buffer.from(Float32Array.from({ length: columns * rows }, (_, at) => value(at)).buffer)),
  };
}

const tensors = [
  // With 1 in the first element of every embedding, the first element of an output row acts as its bias.
  tensor("token_embd", [WIDTH, tokens.length], () => 1),
  tensor("output", [WIDTH, tokens.length], (row) => tokens[row]?.bias ?? 0),
  ...["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"].map((name) => tensor(name, [WIDTH])),
  ...["q", "k", "v", "output"].map((name) => tensor(`blk.0.attn_${name}`, [WIDTH, WIDTH])),
  ...["gate", "up"].map((name) => tensor(`blk.0.ffn_${name}`, [WIDTH, FEED_FORWARD])),
  tensor("blk.0.ffn_down", [FEED_FORWARD, WIDTH]),
];
const count = (/** @type {number} */ value) => typed(TYPES.u32, u32(value));
const metadata = Object.entries({
  "general.architecture": typed(TYPES.string, string("llama")),
  "llama.block_count": count(1),
  "llama.context_length": count(32_768),
  "llama.embedding_length": count(WIDTH),
  "llama.feed_forward_length": count(FEED_FORWARD),
  "llama.attention.head_count": count(2),
  "llama.attention.head_count_kv": count(2),
  "llama.attention.layer_norm_rms_epsilon": typed(TYPES.f32, f32(1e-5)),
  "tokenizer.ggml.model": typed(TYPES.string, string("llama")),
  "tokenizer.ggml.tokens": array(
    TYPES.string,
    tokens.map(({ text }) => string(text)),
  ),
  "tokenizer.ggml.scores": array(
    TYPES.f32,
    tokens.map(() => f32(0)),
  ),
  "tokenizer.ggml.token_type": array(
    TYPES.i32,
    tokens.map(({ type }) => u32(type)),
  ),
  "tokenizer.ggml.bos_token_id": count(1),
  "tokenizer.ggml.eos_token_id": count(2),
});

const header = [
  Buffer.from("GGUF"),
  u32(3),
  u64(tensors.length),
  u64(metadata.length),
  ...metadata.flatMap(([key, value]) => [string(key), value]),
];
let offset = 0;
for (const { name, shape, data } of tensors) {
  header.push(string(name), u32(shape.length), ...shape.map(u64), u32(0), u64(offset));
  offset += data.length;
}
const folder = process.argv[2] ?? ".";
writeFileSync(
  join(folder, "tiny.gguf"),
  Buffer.concat([aligned(Buffer.concat(header)), ...tensors.map(({ data }) => data)]),
);
writeFileSync(join(folder, "tiny.jinja"), TEMPLATE);
