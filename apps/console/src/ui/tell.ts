import { notifications } from '@mantine/notifications';
import { messageOf } from '#kernel';
import { sentence } from './words';

export const tell = (message: string): void => void notifications.show({ message, color: 'green', role: 'status' });

export function tellError(error: unknown): void {
  const message = sentence(messageOf(error));
  notifications.show({ message, color: 'red', autoClose: 10_000 });
}
