import { useSessionStorage } from '@mantine/hooks';
import { useSession } from '../api/session';

/** What is typed outlives a reload and a look at another chat. It stays in this tab, and with this user. */
export function useDraft<T>(name: string, empty: T): [T, (value: T | ((held: T) => T)) => void] {
  const key = `chat-draft ${useSession().user.id} ${name}`;
  const [value, setValue] = useSessionStorage({ key, defaultValue: empty, getInitialValueInEffect: false });
  return [value, setValue];
}
