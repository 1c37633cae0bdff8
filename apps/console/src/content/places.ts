export const DOCUMENTS = { to: '/content/documents', label: 'Documents' };
export const DATA_SOURCES = { to: '/content/data-sources', label: 'Data sources' };
export const BLUEPRINTS = { to: '/content/blueprints', label: 'Blueprints' };
