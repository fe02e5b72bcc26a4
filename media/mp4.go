package media

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"math"

	"github.com/abema/go-mp4"
	"github.com/bluenviron/mediacommon/v2/pkg/codecs/h264"
)

// The commonest file, H.264 with AAC in MP4, is probed from its own index. That
// saves starting ffprobe, which takes as long as a whole edit that only copies,
// and it tells where the keyframes are. Anything unusual is left to ffprobe.

// mostIndexBytes is hours of video.
const mostIndexBytes = 8 << 20

// movie is the index of an MP4 file.
type movie struct {
	// at is where content, the whole moov box, lies in the file.
	at      int64
	content *bytes.Reader
	header  *mp4.BoxInfoWithPayload
	scale   float64 // ticks a second
	video   *track
	audio   *track
}

// track holds the boxes of a trak by their type.
type track struct {
	box   *mp4.BoxInfo
	parts map[mp4.BoxType]*mp4.BoxInfoWithPayload
}

// part returns a track's box of the given type, or nil.
func part[T mp4.IBox](t *track, name string) (payload T) {
	if found := t.parts[mp4.StrToBoxType(name)]; found != nil {
		payload, _ = found.Payload.(T)
	}
	return payload
}

func boxPath(names ...string) (path mp4.BoxPath) {
	for _, name := range names {
		path = append(path, mp4.StrToBoxType(name))
	}
	return path
}

func tablePath(names ...string) mp4.BoxPath {
	return append(boxPath("mdia", "minf", "stbl"), boxPath(names...)...)
}

// findIndex returns the moov box, if any, and whether the file ends before its
// samples do. ffmpeg would quietly work on the part that is there.
func findIndex(content *io.SectionReader) (moov *mp4.BoxInfo, cutShort bool) {
	for at, size := uint64(0), uint64(content.Size()); at < size; {
		if _, err := content.Seek(int64(at), io.SeekStart); err != nil {
			break
		}
		box, err := mp4.ReadBoxInfo(content)
		if err != nil || box.Size < box.HeaderSize {
			break
		}
		if box.Size > size-at {
			return moov, box.Type == mp4.BoxTypeMdat() || box.Type == mp4.BoxTypeMoov()
		}
		if box.Type == mp4.BoxTypeMoov() {
			moov = box
		}
		at += box.Size
	}
	return moov, false
}

// readMovie returns nil for an index that it does not wholly understand.
func readMovie(file io.ReaderAt, moov *mp4.BoxInfo, quickTime bool) *movie {
	if moov == nil || moov.Size > mostIndexBytes {
		return nil
	}
	data := make([]byte, moov.Size)
	if _, err := file.ReadAt(data, int64(moov.Offset)); err != nil {
		return nil
	}
	m := &movie{at: int64(moov.Offset), content: bytes.NewReader(data)}
	root := *moov
	root.Offset, root.IsQuickTimeCompatible = 0, quickTime
	headers, err := mp4.ExtractBoxWithPayload(m.content, &root, boxPath("mvhd"))
	if err != nil || len(headers) != 1 {
		return nil
	}
	header, ok := headers[0].Payload.(*mp4.Mvhd)
	boxes, err := mp4.ExtractBoxes(m.content, &root, []mp4.BoxPath{boxPath("trak"), boxPath("mvex")})
	if !ok || err != nil || header.Timescale == 0 || header.Matrix != [9]int32{0: 1 << 16, 4: 1 << 16, 8: 1 << 30} {
		return nil
	}
	m.header, m.scale = headers[0], float64(header.Timescale)
	for _, box := range boxes {
		if box.Type != mp4.BoxTypeTrak() || !m.addTrack(box) {
			return nil
		}
	}
	return m
}

func (m *movie) addTrack(box *mp4.BoxInfo) bool {
	parts, err := mp4.ExtractBoxesWithPayload(m.content, box, []mp4.BoxPath{
		boxPath("tkhd"), boxPath("edts", "elst"), boxPath("mdia", "mdhd"), boxPath("mdia", "hdlr"), tablePath("stsd"), tablePath("stts"),
		tablePath("stsd", "avc1", "avcC"), tablePath("stsd", "avc1", "pasp"), tablePath("stsd", "avc1", "colr"),
		tablePath("stsd", "mp4a", "esds"), tablePath("stsd", "mp4a", "wave", "esds"),
	})
	t := &track{box: box, parts: map[mp4.BoxType]*mp4.BoxInfoWithPayload{}}
	for _, p := range parts {
		t.parts[p.Info.Type] = p
	}
	handler, clock, entries := part[*mp4.Hdlr](t, "hdlr"), part[*mp4.Mdhd](t, "mdhd"), part[*mp4.Stsd](t, "stsd")
	if err != nil || handler == nil || clock == nil || clock.Timescale == 0 || entries == nil || entries.EntryCount != 1 ||
		part[*mp4.Tkhd](t, "tkhd") == nil || part[*mp4.Stts](t, "stts") == nil {
		return false
	}
	switch string(handler.HandlerType[:]) {
	case "vide":
		m.video = cmp.Or(m.video, t)
	case "soun":
		m.audio = cmp.Or(m.audio, t)
	}
	return true
}

func (t *track) scale() float64 { return float64(part[*mp4.Mdhd](t, "mdhd").Timescale) }

// window returns when the track begins and ends in the movie, and how much of its
// own start is skipped, in seconds. It is not ok for a track spliced from pieces.
func (m *movie) window(t *track) (begin, end, skip float64, ok bool) {
	edits := part[*mp4.Elst](t, "elst")
	if edits == nil {
		return 0, float64(part[*mp4.Mdhd](t, "mdhd").GetDuration()) / t.scale(), 0, true
	}
	last := len(edits.Entries) - 1
	if last == 1 && edits.GetMediaTime(0) == -1 {
		begin = float64(edits.GetSegmentDuration(0)) / m.scale
	} else if last != 0 {
		return 0, 0, 0, false
	}
	end, skip = begin+float64(edits.GetSegmentDuration(last))/m.scale, float64(edits.GetMediaTime(last))/t.scale()
	return begin, end, skip, skip >= 0 && end > begin && edits.Entries[last].MediaRateInteger == 1
}

// describe fills in what ffprobe would, and reports whether it could.
func (m *movie) describe(into *Info) bool {
	if m == nil || m.video == nil {
		return false
	}
	info := *into
	begin, end, _, ok := m.window(m.video)
	if !ok || !m.video.describePicture(&info) || !m.video.describeRate(&info) {
		return false
	}
	info.Duration, info.firstFrame = end, begin
	if m.audio != nil {
		soundBegin, soundEnd, _, ok := m.window(m.audio)
		if !ok || !m.audio.describeSound(&info) || min(begin, soundBegin) > 0 {
			return false
		}
		info.Duration = max(end, soundEnd)
	} else if begin > 0 {
		return false
	}
	info.movie = m
	*into = info
	return true
}

func (t *track) describePicture(info *Info) bool {
	config := part[*mp4.AVCDecoderConfiguration](t, "avcC")
	var sps h264.SPS
	if config == nil || len(config.SequenceParameterSets) != 1 || sps.Unmarshal(config.SequenceParameterSets[0].NALUnit) != nil {
		return false
	}
	const highProfile, firstHDRTransfer, square = 100, 16, 1
	vui := cmp.Or(sps.VUI, &h264.SPS_VUI{})
	aspect, colour := part[*mp4.PixelAspectRatioBox](t, "pasp"), part[*mp4.Colr](t, "colr")
	if sps.ProfileIdc > highProfile || sps.ProfileIdc == highProfile && sps.ChromaFormatIdc != 1 || !sps.FrameMbsOnlyFlag ||
		vui.TransferCharacteristics >= firstHDRTransfer || colour != nil && colour.TransferCharacteristics >= firstHDRTransfer ||
		vui.AspectRatioIdc > square || aspect != nil && aspect.HSpacing != aspect.VSpacing {
		return false
	}
	header := part[*mp4.Tkhd](t, "tkhd")
	if int(header.Width>>16) != sps.Width() || int(header.Height>>16) != sps.Height() || sps.Width() <= 0 || sps.Height() <= 0 {
		return false
	}
	info.Kind, info.VideoCodec, info.pixels, info.Width, info.Height = Video, "h264", "yuv420p", sps.Width(), sps.Height()
	if vui.VideoFullRangeFlag {
		info.pixels = "yuvj420p"
	}
	if header.Matrix[0] == 0 {
		info.Width, info.Height = info.Height, info.Width
	}
	info.encoding = fmt.Sprint(config.SequenceParameterSets, config.PictureParameterSets, config.LengthSizeMinusOne, header.Matrix[:5], t.scale())
	return true
}

func (t *track) describeRate(info *Info) bool {
	var frames, ticks float64
	var commonest mp4.SttsEntry
	for _, run := range part[*mp4.Stts](t, "stts").Entries {
		frames += float64(run.SampleCount)
		ticks += float64(run.SampleCount) * float64(run.SampleDelta)
		if run.SampleCount > commonest.SampleCount {
			commonest = run
		}
	}
	if ticks == 0 || commonest.SampleDelta == 0 {
		return false
	}
	info.setRate(t.scale()/float64(commonest.SampleDelta), frames*t.scale()/ticks)
	return info.FPS < math.MaxInt16
}

func (t *track) describeSound(info *Info) bool {
	const aac = 0x40
	config := part[*mp4.Esds](t, "esds")
	if config == nil {
		return false
	}
	for _, d := range config.Descriptors {
		if c := d.DecoderConfigDescriptor; c != nil && c.ObjectTypeIndication == aac {
			info.AudioCodec, info.audioBitrate = "aac", int64(c.AvgBitrate)
		}
		if d.Tag == mp4.DecSpecificInfoTag {
			info.encoding += fmt.Sprintf("%x %v", d.Data, t.scale())
		}
	}
	return info.AudioCodec != ""
}

// startsBlank reports whether the first frame is stored in so few bytes that it can only be one colour.
func (m *movie) startsBlank(pixels int) bool {
	if m == nil || m.video == nil {
		return false
	}
	tables, err := mp4.ExtractBox(m.content, m.video.box, tablePath("stsz"))
	if err != nil || len(tables) == 0 {
		return false
	}
	// The first size follows the version, the common size and the count. x264 puts its settings in that frame too.
	const before, settings = 12, 1000
	var size [4]byte
	_, err = m.content.ReadAt(size[:], int64(tables[0].Offset+tables[0].HeaderSize)+before)
	return err == nil && int(binary.BigEndian.Uint32(size[:])) < settings+pixels/2000
}
