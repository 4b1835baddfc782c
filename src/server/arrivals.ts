/** The least room, beyond `maxConnections`, for clients that are logging in or that need no password. */
const MIN_ARRIVALS = 256;

/** The connections that have not shown the password. The oldest make way, or silent ones could keep everyone out. */
export class Arrivals<Connection> extends Set<Connection> {
  /** The most sockets to accept. It leaves room for those that are on their way out. */
  readonly maxSockets: number;
  private readonly capacity: number;
  private readonly dismiss: (connection: Connection) => void;

  constructor(maxConnections: number, dismiss: (connection: Connection) => void) {
    super();
    // A pool may open all of its connections at once.
    this.capacity = Math.max(MIN_ARRIVALS, maxConnections);
    this.maxSockets = maxConnections + 2 * this.capacity;
    this.dismiss = dismiss;
  }

  override add(connection: Connection): this {
    if (this.size >= this.capacity) {
      const [oldest] = this;
      this.delete(oldest);
      this.dismiss(oldest);
    }
    return super.add(connection);
  }
}
