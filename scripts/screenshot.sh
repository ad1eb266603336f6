#!/usr/bin/env bash
# Takes docs/screenshot.png: a coding turn that waits for an approval, in real kitty, against the tests' model server.
# Usage: scripts/screenshot.sh [FILE] [dark|light]
# Needs a build, kitty, xvfb-run, ImageMagick and the DejaVu fonts.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
output=${1:-$root/docs/screenshot.png}
[[ $output = /* ]] || output=$PWD/$output
theme=${2:-dark}
width=900 height=720

if [ -z "${CLAI_SCREENSHOT_DISPLAY:-}" ]; then
  CLAI_SCREENSHOT_DISPLAY=1 exec xvfb-run -a -s "-screen 0 ${width}x${height}x24" "$0" "$output" "$theme"
fi

home=$(mktemp -d)
started=()
trap 'kill "${started[@]}" 2>/dev/null; wait; rm -rf "$home"' EXIT
mkdir "$home/shop"
cd "$home/shop"
cat >cart.mjs <<'END'
export function total(prices, percent) {
  const sum = prices.reduce((a, b) => a + b, 0);
  return sum - percent;
}
END

node --input-type=module - "$root" >"$home/url" <<'END' &
const { startModelServer } = await import(`${process.argv[2]}/test/support/model-server.js`);
const call = (name, input) => ({ name, input });
const server = await startModelServer([
  {
    text: "I'll find where the discount is applied.",
    calls: [call("grep", { pattern: "percent" })],
  },
  { calls: [call("read_file", { path: "cart.mjs" })] },
  {
    text: "`total` takes off the **percentage** as if it were an amount.",
    calls: [
      call("edit_file", { path: "cart.mjs", old_text: "sum - percent", new_text: "sum * (1 - percent / 100)" }),
    ],
  },
  { text: "Now the test.", calls: [call("shell", { command: "node cart.test.mjs" })] },
]);
console.log(server.url);
END
started+=($!)

await() {
  for _ in $(seq 300); do "$@" 2>/dev/null && return; sleep 0.1; done
  echo "Gave up waiting for: $*" >&2
  return 1
}
shows() { kitty @ --to "unix:$home/kitty" get-text | grep -q "$1"; }

await test -s "$home/url"
if [ "$theme" = light ]; then colours=(ffffff 1f2328); else colours=(1c2128 cdd9e5); fi
env -i HOME="$home" PATH="$PATH" DISPLAY="$DISPLAY" XAUTHORITY="$XAUTHORITY" LANG=C.UTF-8 LIBGL_ALWAYS_SOFTWARE=1 \
  kitty --config NONE --listen-on "unix:$home/kitty" -o allow_remote_control=socket-only \
  -o remember_window_size=no -o initial_window_width=$width -o initial_window_height=$height \
  -o font_size=13 -o window_padding_width=12 -o "background=#${colours[0]}" -o "foreground=#${colours[1]}" \
  node "$root/dist/clai.cjs" --model openai-compatible:scripted --base-url "$(cat "$home/url")" \
  --theme "$theme" --approve edits --no-plugin usage "The discount test fails. Fix it." 2>"$home/kitty.log" &
started+=($!)

await shows "Allow"
# kitty draws a moment after it has the text.
sleep 1.5
import -window root png:- | convert - -dither None -colors 255 -strip "$output"
