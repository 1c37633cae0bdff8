export const NETWORK_SETTINGS = {};
