import { createTheme, type CSSVariablesResolver, type MantineColorsTuple } from "@mantine/core";

import { marksOf } from "../ui";

// Shade 6 of every colour carries white text, and shade 8 reads on shade 0, at a contrast of 4.5 or more.
const indigo: MantineColorsTuple = [
  "#eef2ff",
  "#e0e7ff",
  "#c7d2fe",
  "#a5b4fc",
  "#919bf9",
  "#6366f1",
  "#4f46e5",
  "#4338ca",
  "#3730a3",
  "#312e81",
];
const blue: MantineColorsTuple = [
  "#eff6ff",
  "#dbeafe",
  "#bfdbfe",
  "#93c5fd",
  "#60a5fa",
  "#3b82f6",
  "#1d5fdb",
  "#1d4ed8",
  "#1e40af",
  "#1e3a8a",
];
const green: MantineColorsTuple = [
  "#f0fdf4",
  "#dcfce7",
  "#bbf7d0",
  "#86efac",
  "#4ade80",
  "#22a857",
  "#157a3b",
  "#166534",
  "#14532d",
  "#14532d",
];
const teal: MantineColorsTuple = [
  "#f0fdfa",
  "#ccfbf1",
  "#99f6e4",
  "#5eead4",
  "#2dd4bf",
  "#14a898",
  "#0f766e",
  "#115e59",
  "#134e4a",
  "#134e4a",
];
const red: MantineColorsTuple = [
  "#fef2f2",
  "#fee2e2",
  "#fecaca",
  "#fca5a5",
  "#f87f7f",
  "#ef4444",
  "#c92020",
  "#b91c1c",
  "#991b1b",
  "#7f1d1d",
];
const amber: MantineColorsTuple = [
  "#fffbeb",
  "#fef3c7",
  "#fde68a",
  "#fcd34d",
  "#fbbf24",
  "#e8930a",
  "#a94e09",
  "#92400e",
  "#78350f",
  "#78350f",
];
const violet: MantineColorsTuple = [
  "#f5f3ff",
  "#ede9fe",
  "#ddd6fe",
  "#c4b5fd",
  "#b197fa",
  "#8b5cf6",
  "#7c3aed",
  "#6d28d9",
  "#5b21b6",
  "#4c1d95",
];
const gray: MantineColorsTuple = [
  "#f8f9fb",
  "#f1f2f5",
  "#e6e8ed",
  "#dfe2e8",
  "#c9cdd6",
  "#9aa1af",
  "#5d6575",
  "#474e5c",
  "#2f3542",
  "#191d26",
];
const dark: MantineColorsTuple = [
  "#e3e5ea",
  "#c0c4ce",
  "#a0a6b3",
  "#7c8392",
  "#363b47",
  "#2b303a",
  "#22262f",
  "#191c23",
  "#13151b",
  "#0e1014",
];

export const theme = createTheme({
  primaryColor: "indigo",
  primaryShade: 6,
  colors: { indigo, blue, green, teal, red, yellow: amber, orange: amber, violet, grape: violet, gray, dark },
  black: gray[9],
  fontFamily: "'Inter Variable', system-ui, sans-serif",
  fontFamilyMonospace: "'JetBrains Mono Variable', ui-monospace, monospace",
  fontSizes: { xs: "0.75rem", sm: "0.875rem", md: "0.9375rem", lg: "1.0625rem", xl: "1.25rem" },
  headings: {
    fontWeight: "620",
    sizes: {
      h1: { fontSize: "1.375rem" },
      h2: { fontSize: "1.125rem" },
      h3: { fontSize: "0.9375rem" },
      h4: { fontSize: "0.875rem" },
    },
  },
  defaultRadius: "md",
  radius: { xs: "3px", sm: "5px", md: "7px", lg: "11px", xl: "18px" },
  cursorType: "pointer",
  respectReducedMotion: true,
  components: {
    Badge: {
      defaultProps: { variant: "light", radius: "sm", tt: "none", fw: 560 },
      styles: { root: { letterSpacing: 0 } },
    },
    Button: { defaultProps: { fw: 540 } },
    Card: { defaultProps: { withBorder: true, radius: "lg", bg: "var(--surface)" } },
    Drawer: {
      defaultProps: { position: "right", closeButtonProps: { "aria-label": "Close" } },
      styles: { title: { fontWeight: 620 } },
    },
    Loader: { defaultProps: { size: "sm" } },
    NumberInput: { defaultProps: { decimalSeparator: marksOf().decimal } },
    Modal: {
      defaultProps: { radius: "lg", closeButtonProps: { "aria-label": "Close" } },
      styles: { title: { fontWeight: 620 } },
    },
    Table: { defaultProps: { verticalSpacing: 9, horizontalSpacing: "md" } },
    Tooltip: { defaultProps: { openDelay: 250, fz: "xs", events: { hover: true, focus: true, touch: false } } },
  },
});

export const cssVariables: CSSVariablesResolver = () => ({
  variables: { "--header-height": "52px" },
  light: {
    "--surface": "#ffffff",
    "--backdrop": gray[0],
    "--line": gray[2],
    "--hover": gray[1],
    "--selected": indigo[0],
    "--mantine-color-placeholder": "#6b7383",
  },
  dark: {
    "--surface": dark[7],
    "--backdrop": dark[8],
    "--line": dark[5],
    "--hover": dark[6],
    "--selected": "#24264a",
    "--mantine-color-gray-light": dark[5],
    "--mantine-color-gray-light-hover": dark[4],
    "--mantine-color-placeholder": "#8d94a3",
    "--mantine-color-error": red[4],
  },
});
