package sample

import (
	"encoding/xml"
	"fmt"
	"io"
)

// An Office file is a zip of a few fixed parts. A library that writes them would add megabytes to the binary.
const (
	schemas      = "http://schemas.openxmlformats.org/"
	relationship = schemas + "officeDocument/2006/relationships"
	officeType   = "application/vnd.openxmlformats-officedocument."
)

// part is a part's name with its type, or with the kind of relationship that leads to it.
type part struct{ name, kind string }

func contentTypes(parts ...part) Entry {
	content := xml.Header + `<Types xmlns="` + schemas + `package/2006/content-types">` +
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
		`<Default Extension="xml" ContentType="application/xml"/>`
	for _, p := range parts {
		content += fmt.Sprintf(`<Override PartName="/%s" ContentType="%s%s+xml"/>`, p.name, officeType, p.kind)
	}
	return Entry{Name: "[Content_Types].xml", Content: content + "</Types>"}
}

func relationships(name string, parts ...part) Entry {
	content := xml.Header + `<Relationships xmlns="` + schemas + `package/2006/relationships">`
	for i, p := range parts {
		content += fmt.Sprintf(`<Relationship Id="rId%d" Type="%s/%s" Target="%s"/>`, i+1, relationship, p.kind, p.name)
	}
	return Entry{Name: name, Content: content + "</Relationships>"}
}

// writeWorkbook names one sheet as ordinary calls do, and the other as descriptions do.
func writeWorkbook(w io.Writer) error {
	const (
		namespace = ` xmlns="` + schemas + `spreadsheetml/2006/main"`
		workbook  = xml.Header + `<workbook` + namespace + ` xmlns:r="` + relationship + `"><sheets>` +
			`<sheet name="example" sheetId="1" r:id="rId1"/><sheet name="Sheet1" sheetId="2" r:id="rId2"/>` +
			`</sheets></workbook>`
		sheet = xml.Header + `<worksheet` + namespace + `><dimension ref="A1:B2"/><sheetData><row r="1">` +
			`<c r="A1" t="inlineStr"><is><t>name</t></is></c><c r="B1" t="inlineStr"><is><t>count</t></is></c></row>` +
			`<row r="2"><c r="A2" t="inlineStr"><is><t>example</t></is></c><c r="B2"><v>1</v></c></row>` +
			`</sheetData></worksheet>`
		styles = xml.Header + `<styleSheet` + namespace + `><fonts count="1"><font/></fonts>` +
			`<fills count="1"><fill><patternFill patternType="none"/></fill></fills>` +
			`<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs>` +
			`<cellXfs count="1"><xf/></cellXfs></styleSheet>`
	)
	return writeZip(w,
		contentTypes(
			part{"xl/workbook.xml", "spreadsheetml.sheet.main"},
			part{"xl/worksheets/sheet1.xml", "spreadsheetml.worksheet"},
			part{"xl/worksheets/sheet2.xml", "spreadsheetml.worksheet"},
			part{"xl/styles.xml", "spreadsheetml.styles"}),
		relationships("_rels/.rels", part{"xl/workbook.xml", "officeDocument"}),
		relationships("xl/_rels/workbook.xml.rels",
			part{"worksheets/sheet1.xml", "worksheet"},
			part{"worksheets/sheet2.xml", "worksheet"},
			part{"styles.xml", "styles"}),
		Entry{Name: "xl/workbook.xml", Content: workbook},
		Entry{Name: "xl/worksheets/sheet1.xml", Content: sheet},
		Entry{Name: "xl/worksheets/sheet2.xml", Content: sheet},
		Entry{Name: "xl/styles.xml", Content: styles})
}

func writeDocument(w io.Writer) error {
	const document = xml.Header + `<w:document xmlns:w="` + schemas + `wordprocessingml/2006/main">` +
		`<w:body><w:p><w:r><w:t>example</w:t></w:r></w:p></w:body></w:document>`
	return writeZip(w,
		contentTypes(part{"word/document.xml", "wordprocessingml.document.main"}),
		relationships("_rels/.rels", part{"word/document.xml", "officeDocument"}),
		Entry{Name: "word/document.xml", Content: document})
}
