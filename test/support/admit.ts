import { readFile } from '../../libs/workflows/src/domain/formats/admit.js';

/** The native definition that a workflow's file holds. */
export const admit = (file: Parameters<typeof readFile>[0]) => readFile(file).definition;
