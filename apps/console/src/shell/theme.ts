import { createTheme, type CSSVariablesResolver, type MantineColorsTuple } from '@mantine/core';

const shades = (hexes: string): MantineColorsTuple =>
  hexes.split(' ').map((hex) => `#${hex}`) as unknown as MantineColorsTuple;

export const theme = createTheme({
  fontFamily: '"Inter Variable", system-ui, sans-serif',
  fontFamilyMonospace: 'ui-monospace, "Liberation Mono", Menlo, Consolas, monospace',
  headings: {
    fontWeight: '600',
    sizes: { h1: { fontSize: '1.375rem' }, h2: { fontSize: '1rem' }, h3: { fontSize: '0.875rem' } },
  },
  defaultRadius: 'md',
  cursorType: 'pointer',
  respectReducedMotion: true,
  primaryColor: 'indigo',
  // White text on shade 7 of each colour meets WCAG AA, as does that shade on white. The library's own do not.
  primaryShade: 7,
  colors: {
    indigo: shades('f3f4ff e4e7ff d0d5fe b4bcfd 9aa3fa 818cf8 6366f1 4f46e5 4338ca 3730a3'),
    gray: shades('f8f9fb f1f3f6 e5e7ec d6d9e0 b4b9c5 8c93a3 666d7d 4b5262 323846 1c202b'),
    dark: shades('e4e6ec c3c7d1 a2a8b5 6f7584 3a3e4a 2f333d 252831 1c1e25 15171c 0f1014'),
    red: shades('fef2f2 fee2e2 fecaca fca5a5 f98585 ef4444 dc2626 c41e1e 991b1b 7f1d1d'),
    orange: shades('fff7ed ffedd5 fed7aa fdba74 fb923c f97316 ea580c c2410c 9a3412 7c2d12'),
    yellow: shades('fffbeb fef3c7 fde68a fcd34d fbbf24 f59e0b d97706 a85a08 92400e 78350f'),
    green: shades('f0fdf4 dcfce7 bbf7d0 86efac 4ade80 22c55e 16a34a 15803d 166534 14532d'),
    teal: shades('f0fdfa ccfbf1 99f6e4 5eead4 2dd4bf 14b8a6 0d9488 0f766e 115e59 134e4a'),
    blue: shades('eff6ff dbeafe bfdbfe 93c5fd 6cadfb 3b82f6 2f74ee 1d5fdd 1e40af 1e3a8a'),
    violet: shades('faf5ff f3e8ff e9d5ff d8b4fe c893fc a855f7 9333ea 8529d8 6b21a8 581c87'),
    pink: shades('fdf2f8 fce7f3 fbcfe8 f9a8d4 f583bf ec4899 db2777 be185d 9d174d 831843'),
  },
  components: {
    Badge: { defaultProps: { variant: 'light', radius: 'sm', tt: 'none', fw: 500 } },
    Text: { defaultProps: { size: 'sm' } },
    Anchor: { defaultProps: { size: 'sm' } },
    Paper: { defaultProps: { radius: 'md' } },
    Tooltip: { defaultProps: { openDelay: 300, fz: 'xs', events: { hover: true, focus: true, touch: false } } },
    Notification: { defaultProps: { withBorder: true, closeButtonProps: { 'aria-label': 'Dismiss' } } },
    Modal: {
      defaultProps: {
        padding: 'lg',
        overlayProps: { backgroundOpacity: 0.4 },
        closeButtonProps: { 'aria-label': 'Close' },
      },
      styles: { title: { fontWeight: 600 } },
    },
    Drawer: {
      defaultProps: { position: 'right', closeButtonProps: { 'aria-label': 'Close' } },
      styles: { title: { fontWeight: 600 } },
    },
    Menu: { defaultProps: { shadow: 'md', position: 'bottom-end', withInitialFocusPlaceholder: false } },
    InputWrapper: { styles: { label: { fontWeight: 500 } } },
  },
});

export const variables: CSSVariablesResolver = ({ colors }) => ({
  variables: {},
  light: {
    '--mantine-color-text': colors.gray[9],
    '--mantine-color-dimmed': colors.gray[6],
    '--mantine-color-placeholder': colors.gray[6],
    '--mantine-color-error': colors.red[7],
    '--mantine-color-anchor': colors.indigo[7],
    '--mantine-color-default-border': colors.gray[3],
    '--mantine-color-disabled': colors.gray[1],
    '--ground': colors.gray[0],
    '--line': colors.gray[2],
  },
  dark: {
    '--mantine-color-placeholder': colors.dark[2],
    '--mantine-color-error': colors.red[4],
    '--mantine-color-gray-light': colors.dark[5],
    '--ground': colors.dark[8],
    '--line': colors.dark[5],
  },
});
