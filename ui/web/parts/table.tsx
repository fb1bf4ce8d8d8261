// This module draws a table that becomes a list of blocks in a narrow window.
import type { ComponentChildren, VNode } from 'preact';

/** A column has a heading, and makes its cell from a row. */
export type Column<Row> = [heading: string, cell: (row: Row) => ComponentChildren];

interface TableProps<Row> {
  rows: Row[];
  keyOf: (row: Row) => string;
  columns: Column<Row>[];
}

export function Table<Row>({ rows, keyOf, columns }: TableProps<Row>): VNode {
  return (
    <table class="table">
      <thead>
        <tr>
          {columns.map(([heading]) => (
            <th key={heading} scope="col">
              {heading}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={keyOf(row)}>
            {columns.map(([heading, cell]) => (
              <td key={heading} data-heading={heading}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
