import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';

export type TextRows = (string | null)[][];

/** A task that fails is tried four times, as on a cluster. */
const MASTER = 'local[2,4]';

const SETTINGS = [
  'spark.driver.host=127.0.0.1',
  'spark.driver.bindAddress=127.0.0.1',
  'spark.ui.enabled=false',
  'spark.sql.shuffle.partitions=2',
  // The JVM is short-lived, so compiling it well costs more than it saves.
  'spark.driver.extraJavaOptions=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC',
];

/** A Spark application that answers SQL. */
export class Spark {
  private readonly channel: Socket;
  private readonly answers: AsyncIterator<string>;
  private readonly ended: Promise<string>;

  private constructor(channel: Socket, ended: Promise<string>) {
    this.channel = channel;
    this.answers = createInterface(channel)[Symbol.asyncIterator]();
    this.ended = ended;
  }

  static async start(folder: string, propertiesFile: string): Promise<Spark> {
    const { SPARK_HOME = '', BITLOOM_JDBC_JAR = '' } = process.env;
    const socketFile = join(folder, 'sql');
    const listener = createServer().listen(socketFile).unref();
    const args = [
      ...['--master', MASTER, '--properties-file', propertiesFile, '--driver-class-path', BITLOOM_JDBC_JAR],
      ...SETTINGS.flatMap((setting) => ['--conf', setting]),
      ...[resolve('test/spark/answer.py'), socketFile],
    ];
    const env = { ...process.env, SPARK_LOCAL_IP: '127.0.0.1', SPARK_LOCAL_DIRS: folder, PYSPARK_PYTHON: 'python3' };
    const child = spawn(join(SPARK_HOME, 'bin/spark-submit'), args, { cwd: folder, env });
    process.on('exit', () => child.kill('SIGKILL'));
    const ended = Promise.all([text(child.stdout), text(child.stderr)]).then((logs) => logs.join('\n'));
    const started = await Promise.race([once(listener, 'connection'), ended]);
    if (typeof started === 'string') throw new Error(`Spark did not start:\n${started}`);
    return new Spark(started[0], ended);
  }

  async query(sql: string): Promise<TextRows> {
    this.channel.write(`${sql.replaceAll('\n', ' ')}\n`);
    const { done, value } = await this.answers.next();
    if (done) throw new Error(`Spark ended:\n${await this.ended}`);
    const { rows, error } = JSON.parse(value);
    if (error) throw new Error(error);
    return rows;
  }

  async stop(): Promise<void> {
    this.channel.end();
    await this.ended;
  }
}
