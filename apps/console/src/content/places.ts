import { useLocation } from 'react-router';

export const DOCUMENTS = { to: '/content/documents', label: 'Documents' };
export const DATA_SOURCES = { to: '/content/data-sources', label: 'Data sources' };
export const BLUEPRINTS = { to: '/content/blueprints', label: 'Blueprints' };

/** The code in the address. The router's own parameter would read a code that holds "%2F" as one with a slash. */
export function useCode(): string {
  const segment = useLocation().pathname.split('/')[3] ?? '';
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}
