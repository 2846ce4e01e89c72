package transcript

import (
	"bytes"
	"hash/crc32"
	"strconv"

	"github.com/valyala/fastjson"
)

// value is a part of a parsed record, and nil for one that is absent or null. It lasts until the next record.
// Every method accepts any value, so that a row of an unexpected shape is merely empty.
type value fastjson.Value

// maxValues bounds the memory that parsing one record can take, at about 100 bytes for each value.
const maxValues = 1 << 20

var parsers fastjson.ParserPool

// parseObject returns nil unless data is one whole JSON object.
func parseObject(parser *fastjson.Parser, data []byte) *value {
	parsed, err := parser.ParseBytes(data)
	if err != nil || parsed.GetObject() == nil {
		return nil
	}
	return (*value)(parsed)
}

// hasTooManyValues counts the commas and brackets outside strings, if there can be too many at all.
func hasTooManyValues(data []byte) bool {
	if len(data) < maxValues || bytes.Count(data, []byte(","))+bytes.Count(data, []byte("[")) < maxValues {
		return false
	}
	values, inString := 0, false
	for i := 0; i < len(data); i++ {
		switch b := data[i]; {
		case b == '\\':
			i++
		case b == '"':
			inString = !inString
		case !inString && (b == ',' || b == '['):
			values++
		}
	}
	return values >= maxValues
}

func (v *value) json() *fastjson.Value { return (*fastjson.Value)(v) }

var null = new(fastjson.Arena).NewNull()

func present(v *fastjson.Value) *value {
	if v == null {
		return nil
	}
	return (*value)(v)
}

func (v *value) get(keys ...string) *value { return present(v.json().Get(keys...)) }

// members visits an object's keys in one pass, which is quicker than many calls of get.
func (v *value) members(yield func(key []byte, member *value) bool) {
	more := true
	v.json().GetObject().Visit(func(key []byte, member *fastjson.Value) { more = more && yield(key, present(member)) })
}

func (v *value) items(yield func(index int, item *value) bool) {
	for i, item := range v.json().GetArray() {
		if !yield(i, present(item)) {
			return
		}
	}
}

func (v *value) isString() bool   { return v != nil && v.json().Type() == fastjson.TypeString }
func (v *value) isTrue() bool     { return v != nil && v.json().Type() == fastjson.TypeTrue }
func (v *value) bytes() []byte    { return v.json().GetStringBytes() }
func (v *value) text() string     { return string(v.bytes()) }
func (v *value) is(s string) bool { return string(v.bytes()) == s }

// field returns a text of a call's input, without the middle of a very long one.
func (v *value) field() string { return ends(v.bytes(), maxFieldBytes) }

// number drops any fraction, and also reads a number that is in quotes.
func (v *value) number() int64 {
	number := v.json().GetFloat64()
	if v.isString() {
		number, _ = strconv.ParseFloat(v.text(), 64)
	}
	// Sums of numbers in this range cannot overflow.
	return int64(min(max(number, -1<<40), 1<<40))
}

// count is number for what cannot be negative.
func (v *value) count() int64 { return max(v.number(), 0) }

// checksum is equal for equal values, however they are spaced and escaped.
func (v *value) checksum() (sum uint32) {
	if v == nil {
		return 0
	}
	switch v.json().Type() {
	case fastjson.TypeString:
		return crc32.ChecksumIEEE(v.bytes())
	case fastjson.TypeObject:
		for key, member := range v.members {
			sum = crc32.Update(sum^member.checksum(), crc32.IEEETable, key)
		}
	case fastjson.TypeArray:
		for _, item := range v.items {
			sum = sum*31 + item.checksum()
		}
	default:
		sum = uint32(v.json().Type()) + uint32(v.number())<<3
	}
	return sum
}
