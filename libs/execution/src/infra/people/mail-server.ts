import { createTransport, type Transporter } from 'nodemailer';
import { isObject } from '#kernel';
import type { Environment } from '#platform';

const TIMEOUT_MS = 20_000;

export interface Mail {
  /** The same for a repeat, which lets mail programs show it once. */
  key: string;
  to: string;
  subject: string;
  text: string;
}

/** The operator's SMTP server. */
export class MailServer {
  private readonly transport: Transporter;

  constructor(
    url: string,
    private readonly from: string,
    ca: Environment['NODE_EXTRA_CA_CERTS'],
  ) {
    this.transport = createTransport({
      url,
      tls: { ca },
      connectionTimeout: TIMEOUT_MS,
      greetingTimeout: TIMEOUT_MS,
      socketTimeout: TIMEOUT_MS,
    });
  }

  /** Says so if the server refuses this recipient or this mail. Any other failure is the server's, and throws. */
  async send({ key, to, subject, text }: Mail): Promise<{ status: number; forNow: boolean } | undefined> {
    try {
      await this.transport.sendMail({
        from: this.from,
        to: { name: '', address: to },
        subject: subject.toWellFormed().replace(/[\s\p{Cc}]+/gu, ' '),
        text: text.toWellFormed(),
        messageId: `<${key}@runledger>`,
        headers: { 'Auto-Submitted': 'auto-generated' },
      });
      return undefined;
    } catch (error) {
      const { command, responseCode: status } = isObject(error) ? error : {};
      if (typeof status !== 'number' || (command !== 'RCPT TO' && command !== 'DATA')) throw error;
      return { status, forNow: status < 500 };
    }
  }
}
