import { setTimeout as delay } from 'node:timers/promises';

/** Repeats a check until it neither throws nor gives false. The deadline only keeps a broken test from hanging. */
export async function eventually<T>(check: () => T | false | Promise<T | false>, seconds = 60): Promise<T> {
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    try {
      const result = await check();
      if (result !== false) return result;
      throw new Error(`Never became true: ${check}`);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await delay(25);
  }
}
