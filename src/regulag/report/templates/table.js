// A sortable, keyboard-accessible table on DataTables, which receives only the rows of the current page.

const MAX_UNWRAPPED_LENGTH = 26;  // fits a versioned Ensembl identifier

function createHeaderCell({ title, term }) {
  const cell = createElement("th", { scope: "col" }, title);
  const definition = getElement(`term-${term}`);
  if (definition) {
    const stopSorting = (event) => event.stopPropagation();
    cell.append(createElement("button", {
      className: "help", ariaLabel: `Define ${title}`, title: definition.textContent, popoverTargetElement: definition,
      onclick: stopSorting, onkeypress: stopSorting,
    }));
  }
  return cell;
}

class ResultTable {
  // `onSelect(row)` is called when the mouse or the keyboard selects a row.
  constructor(name, { onSelect = () => {}, pageLength = 10 } = {}) {
    Object.assign(this, { name, onSelect, columns: report.tables[name], selected: null });
    this.visibleColumns = this.columns.filter((column) => !column.hidden);
    this.rows = this.allRows = createRange(this.columns[0].values.length);
    this.element = getElement(`${name}-table`);
    this.element.createTHead().insertRow().append(...this.visibleColumns.map(createHeaderCell));
    const download = createElement("button", { id: `${name}-download`, onclick: () => this.download() }, "Download rows (.xlsx)");
    const isSearchable = name !== "edges";  // the edge table has its own filters
    this.dataTable = new DataTable(this.element, {
      serverSide: true,
      ajax: (request, respond) => respond(this.getPage(request)),
      columns: this.visibleColumns.map(({ levels }) => ({ data: null, render: () => "", type: levels ? "string" : "num" })),
      createdRow: (element, { row }) => this.fillRow(element, row),
      order: [], orderMulti: false, autoWidth: false, searching: isSearchable,
      searchDelay: 1,  // DataTables replaces 0 with 400 ms
      pageLength, lengthMenu: [10, 50, 500],
      layout: { topStart: isSearchable ? "search" : null, topEnd: null, bottomStart: ["info", "pageLength"], bottomEnd: ["paging", download] },
      language: { info: "_START_ to _END_ of _TOTAL_", infoEmpty: "", zeroRecords: "No rows", emptyTable: "No rows", lengthMenu: "_MENU_ per page", search: "Find:" },
    });
    this.dataTable.on("draw", () => { this.element.parentElement.scrollTop = 0; this.markSelection(); });
    this.markSelection();
    const body = this.element.tBodies[0];
    body.onclick = (event) => this.selectElement(event.target.closest("tr"));
    body.onkeydown = (event) => this.handleKey(event);
    document.addEventListener("copy", (event) => this.handleCopy(event));
  }

  getPage({ draw, start, length, order: [order], search }) {
    const { values: codes, levels } = this.columns[0], text = search.value.trim().toLowerCase();
    this.sortedRows = text ? this.rows.filter((row) => levels[codes[row]].toLowerCase().includes(text)) : [...this.rows];
    if (order) {
      // Text columns hold codes into sorted levels, so every column sorts numerically. Missing values go last.
      const direction = order.dir === "asc" ? 1 : -1;
      const keys = new Float64Array(this.visibleColumns[order.column].values.map((value) => (value === null ? Infinity : direction * value)));
      this.sortedRows.sort((a, b) => keys[a] - keys[b] || a - b);
    }
    const data = this.sortedRows.slice(start, start + length).map((row) => ({ row }));
    return { draw, data, recordsTotal: this.sortedRows.length, recordsFiltered: this.sortedRows.length };
  }

  fillRow(element, row) {
    element.dataset.row = row;
    this.visibleColumns.forEach((column, index) => {
      const value = getCellValue(column, row), isLink = column.key === "regulator" && geneIndex.has(value);
      element.cells[index].classList.toggle("wrap", value.length > MAX_UNWRAPPED_LENGTH);
      element.cells[index].append(isLink ? createGeneButton(value, { tabIndex: -1 }) : value);
    });
  }

  setRows(rows) {
    this.rows = rows;
    this.dataTable.draw();
  }

  select(row) {
    this.selected = row;
    this.markSelection();
    this.onSelect(row);
  }

  selectElement(element) {
    if (!element?.dataset.row) return;
    this.select(Number(element.dataset.row));
    element.focus();
  }

  // One row is a tab stop, so Tab leaves the table and the arrow keys move within it.
  markSelection() {
    const elements = [...this.element.querySelectorAll("tr[data-row]")];
    const selected = elements.find((element) => Number(element.dataset.row) === this.selected);
    for (const element of elements) {
      element.ariaCurrent = element === selected ? "true" : null;
      element.tabIndex = element === (selected ?? elements[0]) ? 0 : -1;
    }
  }

  handleKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || event.shiftKey) return;
    const element = event.target.closest("tr"), body = element.parentElement;
    const move = (sibling, page, fallback) => {
      const current = this.dataTable.page();
      if (sibling || this.dataTable.page(page).page() === current) return sibling;
      this.dataTable.draw("page");
      return body[fallback];
    };
    const getDestination = {
      ArrowDown: () => move(element.nextElementSibling, "next", "firstElementChild"),
      ArrowUp: () => move(element.previousElementSibling, "previous", "lastElementChild"),
      Home: () => body.firstElementChild,
      End: () => body.lastElementChild,
      Enter: () => element,
    }[event.key];
    if (!getDestination) return;
    event.preventDefault();
    this.selectElement(getDestination());
    if (event.key === "Enter") element.querySelector("button")?.click();
  }

  // Selected text is copied by the browser. Without any, the focused row is.
  handleCopy(event) {
    const { activeElement } = document;
    if (!getSelection().isCollapsed || activeElement.parentElement !== this.element.tBodies[0]) return;
    copyRow(event.clipboardData, this.visibleColumns.map((column) => getCellValue(column, activeElement.dataset.row)));
    event.preventDefault();
  }

  download() {
    const rows = this.sortedRows.map((row) => this.columns.map((column) => getCellValue(column, row)));
    return downloadWorkbook([this.columns.map((column) => column.title), ...rows], this.name);
  }
}
