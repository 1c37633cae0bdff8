import { hash } from 'node:crypto';
import { Injectable, type BeforeApplicationShutdown, type OnApplicationBootstrap } from '@nestjs/common';
import { findPeople } from '#contract/identity';
import { distinct, messageOf } from '#kernel';
import { BackgroundLoop, Database, Log, Questions, Settings } from '#platform';
import type { NotificationIssued } from '../../domain/people/events.js';
import { idOf, noticeOf } from '../../infra/people/inbox-rows.js';
import { MailServer } from '../../infra/people/mail-server.js';
import { readEvents } from '../../infra/run-rows.js';

const POLL_MS = 1000;
const LONGEST_PAUSE_SECONDS = 3600;
/** With the pauses doubling up to the longest, about three days. */
const MOST_TRIES = 84;
const ROW = 'tenant = $1 AND run = $2 AND seq = $3';

interface DueMail {
  tenant: string;
  run: string;
  seq: number;
  tries: number;
  /** Digests of the addresses that are dealt with. */
  done: string[];
}

/** Mails notifications, on workers and apart from their runs: a mail server that is down holds up no run. */
@Injectable()
export class Mailer implements OnApplicationBootstrap, BeforeApplicationShutdown {
  private readonly loop: BackgroundLoop;
  private readonly server: MailServer | undefined;
  private stopping = false;

  constructor(
    private readonly db: Database,
    private readonly questions: Questions,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {
    const { SMTP_URL: url, SMTP_FROM: from } = settings.env;
    this.server =
      url && from && settings.hasRole('worker')
        ? new MailServer(url, from, settings.env.NODE_EXTRA_CA_CERTS)
        : undefined;
    this.loop = new BackgroundLoop('Mailing', POLL_MS, log, () => this.pass());
  }

  onApplicationBootstrap(): void {
    if (this.server) this.loop.start();
  }

  beforeApplicationShutdown(): Promise<void> {
    this.stopping = true;
    return this.loop.stop();
  }

  private async pass(): Promise<boolean> {
    const [mail] = await this.db.call<DueMail>('execution.claim_mail', [this.settings.env.RUNLEDGER_LEASE_SECONDS]);
    if (!mail) return false;
    const { tenant, run, seq, tries } = mail;
    const [row] = await this.db.inTenant({ tenant }, (tx) => readEvents(tx, run, seq - 1, seq));
    const notice = noticeOf(row);
    const fault = notice && (await this.send(mail, notice));
    if (this.stopping) return false;
    if (fault === undefined || tries + 1 >= MOST_TRIES) {
      if (fault !== undefined)
        this.log.warn('A notification was not mailed, and is given up', { tenant, run, seq, cause: fault });
      await this.change(mail, `DELETE FROM execution.mail WHERE ${ROW}`);
    } else {
      if (tries === 0)
        this.log.warn('A notification was not mailed, and will be tried again', { tenant, run, seq, cause: fault });
      await this.postpone(mail, Math.min(2 ** tries, LONGEST_PAUSE_SECONDS), tries + 1);
    }
    return true;
  }

  /** One mail for each address, so that none learns of the others. Gives the cause if some are to be tried again. */
  private async send(mail: DueMail, { step, facts, data }: NotificationIssued): Promise<string | undefined> {
    const { tenant, run, seq } = mail;
    const people = await this.questions.ask(findPeople, { tenant, ids: facts.users, roles: facts.roles });
    const own = people.flatMap(({ id, email }) => (email && id !== facts.excluded ? email : []));
    const about = facts.ofTask ? `tasks/${idOf({ run, n: step })}` : `runs/${run}`;
    const text = `${data.text}\n\n-- \n${this.settings.publicUrl}/${about}\n`;
    let fault: string | undefined;
    for (const to of distinct([...own, ...(data.addresses ?? [])])) {
      const key = hash('sha256', `${run} ${seq} ${to.toLowerCase()}`, 'hex').slice(0, 32);
      if (mail.done.includes(key) || this.stopping) continue;
      try {
        const refusal = await this.whileClaimed(mail, this.server?.send({ key, to, subject: data.subject, text }));
        if (refusal)
          this.log.warn('The mail server refused a notification', { tenant, run, seq, status: refusal.status });
        if (refusal?.forNow) fault = `status ${refusal.status}`;
        else mail.done.push(key);
      } catch (error) {
        return messageOf(error);
      }
      await this.postpone(mail, this.settings.env.RUNLEDGER_LEASE_SECONDS, mail.tries);
    }
    return fault;
  }

  /** A slow server must not let another worker take the mail over. */
  private async whileClaimed<T>(mail: DueMail, work: Promise<T> | undefined): Promise<T | undefined> {
    const seconds = this.settings.env.RUNLEDGER_LEASE_SECONDS;
    const timer = setInterval(
      () => void this.postpone(mail, seconds, mail.tries).catch(() => undefined),
      (seconds * 1000) / 3,
    );
    try {
      return await work;
    } finally {
      clearInterval(timer);
    }
  }

  private postpone(mail: DueMail, seconds: number, tries: number): Promise<unknown> {
    const sql = `UPDATE execution.mail SET due_at = now() + $4 * interval '1 second', tries = $5, done = $6 WHERE ${ROW}`;
    return this.change(mail, sql, [seconds, tries, mail.done]);
  }

  private change({ tenant, run, seq }: DueMail, sql: string, more: unknown[] = []): Promise<unknown> {
    return this.db.inTenant({ tenant }, (tx) => tx.query(sql, [tenant, run, seq, ...more]));
  }
}
