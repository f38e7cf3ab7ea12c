/* The data that page_data.c writes. Only the type checker reads this file. */

/**
 * @typedef {object} Place
 * @property {string} name
 * @property {string} short_name
 * @property {string} symbol
 * @property {?string} file
 * @property {?number} line
 * @property {number} [offset]
 * @property {?string} [source]
 */

/** @typedef {Place & {count: number}} HotLine */
/** @typedef {Place & {old_percent: number, new_percent: number}} Change */
/** @typedef {Place & {count: number, taken: ?number, kind: string, address: string}} Mispredict */

/**
 * @typedef {object} Difference
 * @property {string} old_input
 * @property {number} function_overlap
 * @property {number} line_overlap
 * @property {Change[]} functions
 * @property {Change[]} lines
 */

/**
 * @typedef {object} Samples
 * @property {string[]} events
 * @property {number} read
 * @property {number} kept
 * @property {Record<string, number>} dropped
 * @property {{path: string, samples: number}[]} other_modules
 */

/**
 * @typedef {object} Process
 * @property {number} id
 * @property {number} parent an id, or -1
 * @property {number} pid
 * @property {string} name
 * @property {number} samples
 * @property {number} family_samples
 */

/**
 * @typedef {object} Recording
 * @property {string} file
 * @property {number} samples
 * @property {number} lost_samples
 * @property {number} lost_records
 * @property {Process[]} processes parents first
 */

/**
 * A text is an index into `texts`, and -1 stands for nothing. Each row is an offset, a count and a
 * text.
 * @typedef {[name: number, shortName: number, symbol: number, file: number, line: number,
 *     total: number, self: number, entries: number, rows: number[]]} PackedFunction
 */

/**
 * @typedef {object} Report
 * @property {string} input
 * @property {?string} binary
 * @property {boolean} probe_based
 * @property {number} total
 * @property {number} line_total
 * @property {number} first_shown
 * @property {string[]} texts
 * @property {PackedFunction[]} functions
 * @property {number[]} nodes of each: function, depth, offset of its call, total
 * @property {HotLine[]} lines
 * @property {Recording[]} recordings
 * @property {Record<string, string>} drop_reasons
 * @property {Samples} [samples]
 * @property {Difference} [diff]
 * @property {{evidence: string, total: number, lines: Mispredict[]}} [mispredicts]
 */
