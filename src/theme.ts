/** What a colour is for. Code paints with roles, never with colours. */
export type ColorRole =
  | "accent"
  | "info"
  | "success"
  | "warning"
  | "error"
  | "muted"
  | "thinking"
  | "heading"
  | "code"
  | "link"
  | "added"
  | "removed"
  | "keyword"
  | "string"
  | "number"
  | "comment"
  | "name"
  | "type";

export type Paint = (text: string) => string;

/** Bits of colour that the terminal shows. 0 is `NO_COLOR`. */
export type ColorDepth = 0 | 4 | 8 | 24;

/**
 * One function a role or style.
 * @example theme.bold(theme.error("failed"))
 */
export type Theme = Readonly<Record<ColorRole | keyof typeof STYLES, Paint>> & { readonly depth: ColorDepth };

type Hue = "red" | "green" | "yellow" | "blue" | "magenta" | "cyan" | "gray";

const HUES: Record<ColorRole, Hue> = {
  accent: "magenta",
  info: "blue",
  success: "green",
  warning: "yellow",
  error: "red",
  muted: "gray",
  thinking: "gray",
  heading: "magenta",
  code: "cyan",
  link: "blue",
  added: "green",
  removed: "red",
  keyword: "magenta",
  string: "green",
  number: "yellow",
  comment: "gray",
  name: "blue",
  type: "cyan",
};

const STYLES = { bold: [1, 22], italic: [3, 23], underline: [4, 24], inverse: [7, 27], strike: [9, 29] } as const;
const ANSI: Record<Hue, number> = { red: 31, green: 32, yellow: 33, blue: 34, magenta: 35, cyan: 36, gray: 90 };
const HUE_ORDER = Object.keys(ANSI);

/** Colours in the order of `ANSI`. `auto` has none: it uses the terminal's own, which suit its background. */
const PALETTES = {
  auto: [],
  dark: [0xf47067, 0x7ec98f, 0xe3b75c, 0x6cb6ff, 0xc9a0ff, 0x66cfd6, 0x8b949e],
  light: [0xc4232f, 0x1a7431, 0x8a5a00, 0x0a5bc4, 0x7a3fc4, 0x0b6e7a, 0x646c76],
  gruvbox: [0xfb4934, 0xb8bb26, 0xfabd2f, 0x83a598, 0xd3869b, 0x8ec07c, 0x928374],
  nord: [0xbf616a, 0xa3be8c, 0xebcb8b, 0x81a1c1, 0xb48ead, 0x88c0d0, 0x7b88a1],
  solarized: [0xdc322f, 0x859900, 0xb58900, 0x268bd2, 0xd33682, 0x2aa198, 0x748a90],
} as const;

export type ThemeName = keyof typeof PALETTES;
export const THEME_NAMES = Object.keys(PALETTES) as [ThemeName, ...ThemeName[]];

export function colorDepth(env: Readonly<Record<string, string | undefined>>): ColorDepth {
  if (env.NO_COLOR || env.TERM === "dumb") return 0;
  if (/^(truecolor|24bit)$/.test(env.COLORTERM ?? "")) return 24;
  return /256|kitty|ghostty|alacritty/.test(env.TERM ?? "") ? 8 : 4;
}

export function createTheme(name: ThemeName, depth: ColorDepth): Theme {
  const palette: readonly number[] = PALETTES[name];
  const colors = Object.entries(HUES).map(([role, hue]) => {
    const rgb = palette[HUE_ORDER.indexOf(hue)];
    const code = rgb === undefined || depth < 8 ? ANSI[hue] : `38;${colorCode(rgb, depth)}`;
    return [role, depth === 0 ? (text: string) => text : painter(code, 39)];
  });
  const styles = Object.entries(STYLES).map(([style, [open, close]]) => [style, painter(open, close)]);
  return { ...Object.fromEntries([...colors, ...styles]), depth };
}

/** The SGR arguments that follow 38 or 48 for a `0xRRGGBB` colour, in 24 bits or from the 256-colour cube. */
export function colorCode(rgb: number, depth: ColorDepth): string {
  const channels = [rgb >> 16, (rgb >> 8) & 255, rgb & 255];
  if (depth === 24) return `2;${channels.join(";")}`;
  const level = (value: number) => (value < 48 ? 0 : value < 115 ? 1 : Math.floor((value - 35) / 40));
  return `5;${16 + channels.reduce((index, value) => index * 6 + level(value), 0)}`;
}

function painter(open: number | string, close: number): Paint {
  const [start, end] = [`\x1b[${open}m`, `\x1b[${close}m`];
  // Where an inner span of the same kind ends, this one goes on.
  return (text) => (text === "" ? "" : start + (text.includes(end) ? text.replaceAll(end, start) : text) + end);
}
