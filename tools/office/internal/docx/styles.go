package docx

import (
	"fmt"

	"remora/tools/office/internal/rich"
	"remora/tools/office/ooxml"
)

const (
	navy, teal, grey, pale = "16405B", "0F7B8A", "5B6770", "F1F5F8"

	monospace = `<w:rFonts w:ascii="Consolas" w:hAnsi="Consolas"/>`
	footer    = `<w:p><w:pPr><w:pStyle w:val="Footer"/></w:pPr><w:fldSimple w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple></w:p>`
	// Without the last setting, Word opens the file in compatibility mode.
	settings = `<w:footnotePr><w:footnote w:id="-1"/><w:footnote w:id="0"/></w:footnotePr>` +
		`<w:compat><w:compatSetting w:name="compatibilityMode" w:uri="http://schemas.microsoft.com/office/word" w:val="15"/></w:compat>`
	separators = `<w:footnote w:type="separator" w:id="-1"><w:p><w:r><w:separator/></w:r></w:p></w:footnote>` +
		`<w:footnote w:type="continuationSeparator" w:id="0"><w:p><w:r><w:continuationSeparator/></w:r></w:p></w:footnote>`
	mostLevels = 9
)

// font takes a size in half points.
func font(size int, colour string) ooxml.XML {
	return ooxml.F(`<w:color w:val="%s"/><w:sz w:val="%d"/><w:szCs w:val="%[2]d"/>`, colour, size)
}

func styles(language string) ooxml.XML {
	const bold = "<w:b/><w:bCs/>"
	var all ooxml.Builder
	all.Add(`<w:docDefaults><w:rPrDefault><w:rPr><w:rFonts w:ascii="Arial" w:hAnsi="Arial" w:eastAsia="Microsoft YaHei" w:cs="Arial"/><w:sz w:val="21"/><w:szCs w:val="22"/><w:lang w:bidi="%s"/></w:rPr></w:rPrDefault>`+
		`<w:pPrDefault><w:pPr><w:spacing w:after="140" w:line="288" w:lineRule="auto"/></w:pPr></w:pPrDefault></w:docDefaults>`+
		`<w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/><w:qFormat/></w:style>`, language)
	style := func(id, name string, paragraph, run ooxml.XML) {
		all.Add(`<w:style w:type="paragraph" w:styleId="%s"><w:name w:val="%s"/><w:basedOn w:val="Normal"/><w:qFormat/><w:pPr>%s</w:pPr><w:rPr>%s</w:rPr></w:style>`, id, name, paragraph, run)
	}
	spacing := func(before, after int) ooxml.XML {
		return ooxml.F(`<w:spacing w:before="%d" w:after="%d" w:line="252" w:lineRule="auto"/>`, before, after)
	}
	const centred, shaded = `<w:jc w:val="center"/>`, `<w:shd w:val="clear" w:color="auto" w:fill="` + pale + `"/>`
	style("Title", "Title", `<w:keepNext/><w:pBdr><w:bottom w:val="single" w:sz="12" w:space="8" w:color="`+teal+`"/></w:pBdr>`+spacing(0, 320), bold+font(52, navy))
	for i, size := range []int{34, 27, 23, 22, 21, 21} {
		style(fmt.Sprint("Heading", i+1), fmt.Sprint("heading ", i+1), "<w:keepNext/><w:keepLines/>"+spacing(size*11, 110)+ooxml.F(`<w:outlineLvl w:val="%d"/>`, i),
			bold+font(size, []string{navy, teal}[i%2]))
	}
	style("ListBullet", "List Bullet", spacing(0, 90), "")
	style("ListNumber", "List Number", spacing(0, 90), "")
	style("ListContinue", "List Continue", ooxml.F(`<w:ind w:left="%d"/>`, indent), "")
	style("Quote", "Quote", ooxml.F(`<w:ind w:left="%d" w:right="%[1]d"/>`, indent), "<w:i/>"+font(22, grey))
	style("Code", "Code", shaded+spacing(120, 180), monospace+font(19, navy))
	style("Figure", "Figure", spacing(120, 80)+centred, "")
	style("Caption", "caption", spacing(0, 220)+centred, font(18, grey))
	style("TableText", "Table Text", spacing(60, 60), "")
	style("TableNumber", "Table Number", spacing(60, 60)+`<w:jc w:val="right"/>`, "")
	style("Spacer", "Spacer", `<w:spacing w:after="0" w:line="180" w:lineRule="exact"/>`, "")
	style("Footer", "footer", centred, font(18, grey))
	style("FootnoteText", "footnote text", spacing(0, 40), font(18, grey))
	all.Add(`<w:style w:type="character" w:styleId="FootnoteReference"><w:name w:val="footnote reference"/><w:rPr><w:vertAlign w:val="superscript"/></w:rPr></w:style>` +
		`<w:style w:type="character" w:styleId="Hyperlink"><w:name w:val="Hyperlink"/><w:rPr><w:color w:val="` + teal + `"/><w:u w:val="single"/></w:rPr></w:style>` +
		`<w:style w:type="table" w:styleId="Report"><w:name w:val="Report"/><w:tblPr><w:tblStyleRowBandSize w:val="1"/><w:tblBorders>` +
		`<w:bottom w:val="single" w:sz="8" w:color="` + navy + `"/><w:insideH w:val="single" w:sz="4" w:color="D5DEE4"/></w:tblBorders>` +
		`<w:tblCellMar><w:left w:w="100" w:type="dxa"/><w:right w:w="100" w:type="dxa"/></w:tblCellMar></w:tblPr>` +
		`<w:tblStylePr w:type="firstRow"><w:rPr>` + bold + `<w:color w:val="FFFFFF"/></w:rPr><w:tcPr><w:shd w:val="clear" w:color="auto" w:fill="` + navy + `"/></w:tcPr></w:tblStylePr>` +
		`<w:tblStylePr w:type="band2Horz"><w:tcPr>` + shaded + `</w:tcPr></w:tblStylePr></w:style>`)
	return all.XML()
}

// numbering gives each list a definition of its own, so that each counts from its start.
func numbering(lists []*rich.List) ooxml.XML {
	var definitions, uses ooxml.Builder
	for i, list := range lists {
		definitions.Add(`<w:abstractNum w:abstractNumId="%d"><w:multiLevelType w:val="multilevel"/>`, i)
		for level := range mostLevels {
			format, mark := "bullet", []string{"•", "–"}[level%2]
			if list.Ordered {
				format, mark = "decimal", fmt.Sprintf("%%%d.", level+1)
			}
			definitions.Add(`<w:lvl w:ilvl="%d"><w:start w:val="%d"/><w:numFmt w:val="%s"/><w:lvlText w:val="%s"/><w:pPr><w:ind w:left="%d" w:hanging="%d"/></w:pPr><w:rPr><w:color w:val="%s"/></w:rPr></w:lvl>`,
				level, list.Start, format, mark, indent*(level+1)+100, indent, teal)
		}
		definitions.Add(`</w:abstractNum>`)
		uses.Add(`<w:num w:numId="%d"><w:abstractNumId w:val="%d"/></w:num>`, i+1, i)
	}
	return definitions.XML() + uses.XML()
}
