package templates

import (
	"reflect"
	"strings"
)

const (
	// workLimit is the number of bytes that functions may handle for one object.
	workLimit = 16 << 20

	// loopLimit is the number of bytes of template text that loops may run through.
	loopLimit = 256 << 10

	// itemCost is charged for each argument and element, whatever its size.
	itemCost = 16

	// turnFunc is called at the top of each loop, and weighFunc on what is ranged over.
	turnFunc, weighFunc = "_turn", "_weigh"

	errRunaway safeError = "the template does too much work; look for a huge range, repeat or indent"
)

// budget bounds the work of one object's templates. It counts work, not time,
// so that a template passes or fails alike on every machine.
type budget struct {
	work, loops float64 // Floats, so that no product of sizes overflows.
}

func newBudget() *budget { return &budget{work: workLimit, loops: loopLimit} }

// turn pays for one turn of a loop whose body has the given length.
func (b *budget) turn(length uint32) (string, error) {
	if b.loops -= float64(length) + 1; b.loops < 0 {
		return "", errRunaway
	}
	return "", nil
}

// metered wraps fn so that it pays for its input, and for any result that can
// be much larger, before it runs. text/template turns the panic into an error.
func (b *budget) metered(name string, fn any) any {
	call := reflect.ValueOf(fn)
	return reflect.MakeFunc(call.Type(), func(args []reflect.Value) []reflect.Value {
		before := b.work
		for _, arg := range args {
			b.payFor(arg, 0)
		}
		b.pay(growth(name, args, before-b.work))
		if call.Type().IsVariadic() {
			return call.CallSlice(args)
		}
		return call.Call(args)
	}).Interface()
}

func (b *budget) pay(cost float64) {
	if b.work -= max(cost, 0); b.work < 0 {
		panic(errRunaway)
	}
}

// payFor pays for all that v holds. Depth costs extra, as it does in indented output.
func (b *budget) payFor(v reflect.Value, depth int) {
	b.pay(float64(itemCost + depth))
	switch v.Kind() {
	case reflect.String:
		b.pay(float64(v.Len()) * float64(1+depth))
	case reflect.Float64, reflect.Struct:
		text, _ := decimal(v.Interface()) // 1e300 is written out in full.
		b.pay(float64(len(text)))
	case reflect.Interface:
		b.payFor(v.Elem(), depth)
	case reflect.Slice, reflect.Map:
		for key, element := range v.Seq2() {
			b.payFor(key, depth+1)
			b.payFor(element, depth+1)
		}
	}
}

// growth bounds the functions whose time or output is not within a small
// multiple of their input, which cost input to read.
func growth(name string, args []reflect.Value, input float64) float64 {
	count := func(in reflect.Value, what string) float64 { return float64(strings.Count(in.String(), what)) }
	switch name {
	case "repeat":
		return float64(args[0].Int()) * float64(args[1].Len())
	case "indent", "nindent":
		return float64(args[0].Int()) * (count(args[1], "\n") + 1)
	case "replace":
		return count(args[2], args[0].String()) * float64(args[1].Len())
	case "trimAll":
		return float64(args[0].Len()) * float64(args[1].Len())
	case "fromJson", "mustFromJson":
		return input * itemCost
	case "splitList":
		return count(args[1], args[0].String()) * itemCost
	case "join":
		if list := args[1].Elem(); list.Kind() == reflect.Slice {
			return float64(list.Len()) * float64(args[0].Len())
		}
	case "printf":
		// %[1]s reuses an argument.
		const widest = 999
		return count(args[0], "%")*widest + count(args[0], "[")*input
	}
	return 0
}
