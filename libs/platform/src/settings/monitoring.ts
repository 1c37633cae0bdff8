export const MONITORING_SETTINGS = {};
