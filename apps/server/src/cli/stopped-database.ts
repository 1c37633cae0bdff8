import { DataDirectory, startEmbeddedDatabase } from '#platform';

/** Opens the embedded database of a server that is stopped. `advice` ends the refusal while it runs. */
export async function withStoppedDatabase<T>(
  dataDir: string,
  advice: string,
  work: (url: string, folder: DataDirectory) => Promise<T>,
): Promise<T> {
  DataDirectory.requireDatabase(dataDir);
  const folder = DataDirectory.open(dataDir, `; ${advice}`);
  try {
    const embedded = await startEmbeddedDatabase(folder.databasePath);
    return await work(embedded.url, folder).finally(() => embedded.stop());
  } finally {
    folder.close();
  }
}
