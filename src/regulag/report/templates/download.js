// Table rows for spreadsheets. CSV cannot mark a cell as text, so the download is a workbook.

const escapeMarkup = (text) => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);

function saveFile(blob, fileName) {
  const href = URL.createObjectURL(blob);
  createElement("a", { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function formatWorksheetCell(value) {
  if (typeof value === "number") return `<c><v>${value}</v></c>`;
  // ECMA-376 writes characters that XML forbids as _xHHHH_, and escapes the underscore of a literal _xHHHH_.
  const text = escapeMarkup(value).replace(
    /[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)/g,
    (character) => `_x${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}_`,
  );
  return text ? `<c t="inlineStr" s="1"><is><t xml:space="preserve">${text}</t></is></c>` : "<c/>";
}

// DataTables' own Excel export turns names such as 2310009E13 into numbers, so only its ZIP library is used.
async function downloadWorkbook(rows, name) {
  const schemas = "http://schemas.openxmlformats.org", main = `xmlns="${schemas}/spreadsheetml/2006/main"`;
  const relationships = `${schemas}/officeDocument/2006/relationships`;
  const mediaType = "application/vnd.openxmlformats-officedocument.spreadsheetml";
  const formatRelationships = (targets) => `<Relationships xmlns="${schemas}/package/2006/relationships">${
    Object.entries(targets).map(([type, target]) => `<Relationship Id="${type}" Type="${relationships}/${type}" Target="${target}"/>`).join("")
  }</Relationships>`;
  const parts = {
    "[Content_Types].xml": `<Types xmlns="${schemas}/package/2006/content-types">
      <Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
      <Override PartName="/xl/workbook.xml" ContentType="${mediaType}.sheet.main+xml"/>
      <Override PartName="/xl/worksheets/sheet1.xml" ContentType="${mediaType}.worksheet+xml"/>
      <Override PartName="/xl/styles.xml" ContentType="${mediaType}.styles+xml"/></Types>`,
    "_rels/.rels": formatRelationships({ officeDocument: "xl/workbook.xml" }),
    "xl/_rels/workbook.xml.rels": formatRelationships({ worksheet: "worksheets/sheet1.xml", styles: "styles.xml" }),
    "xl/workbook.xml": `<workbook ${main} xmlns:r="${relationships}"><sheets><sheet name="${name}" sheetId="1" r:id="worksheet"/></sheets></workbook>`,
    // Style 1 has number format 49, Text, which keeps SEPT2 a name even after the cell is edited.
    "xl/styles.xml": `<styleSheet ${main}><fonts><font><sz val="11"/><name val="Calibri"/></font></fonts>
      <fills><fill><patternFill patternType="none"/></fill></fills><borders><border/></borders>
      <cellStyleXfs><xf/></cellStyleXfs><cellXfs><xf/><xf numFmtId="49" applyNumberFormat="1"/></cellXfs>
      <cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`,
    "xl/worksheets/sheet1.xml": `<worksheet ${main}><cols><col min="1" max="${rows[0].length}" width="16" customWidth="1"/></cols><sheetData>${
      rows.map((row) => `<row>${row.map(formatWorksheetCell).join("")}</row>`).join("")
    }</sheetData></worksheet>`,
  };
  const archive = new (DataTable.Buttons.jszip())();
  for (const [path, xml] of Object.entries(parts)) archive.file(path, xml, { createFolders: false });
  saveFile(await archive.generateAsync({ type: "blob", compression: "DEFLATE", mimeType: `${mediaType}.sheet` }), `${name}.xlsx`);
}

// Spreadsheets paste the HTML flavour, in which a cell can be marked as text. Both flavours disarm formulas.
function copyRow(clipboard, values) {
  const texts = values.map((value) => (typeof value === "string" ? value.replace(/\s+/g, " ").replace(/^(?= ?["=+\-@])/, "'") : value));
  const cells = texts.map((text) => (typeof text === "string" ? `<td style="mso-number-format:'\\@'">${escapeMarkup(text)}</td>` : `<td>${text}</td>`));
  clipboard.setData("text/plain", texts.join("\t"));
  clipboard.setData("text/html", `<table><tr>${cells.join("")}</tr></table>`);
}
