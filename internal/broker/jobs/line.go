package jobs

import "slices"

// line gives turns to namespaces, and within each to its objects. So a namespace
// never waits for the backlog of another, nor an object for all the jobs of a
// neighbour. The zero value is empty.
type line struct {
	namespaces []string
	objects    map[string][]*Object
}

// join puts an object at the back, unless it is in the line.
func (l *line) join(o *Object) {
	namespace := o.key.Namespace
	if slices.Contains(l.objects[namespace], o) {
		return
	}
	if len(l.objects[namespace]) == 0 {
		l.namespaces = append(l.namespaces, namespace)
	}
	if l.objects == nil {
		l.objects = map[string][]*Object{}
	}
	l.objects[namespace] = append(l.objects[namespace], o)
}

// next takes out the object whose turn it is, or returns nil.
func (l *line) next() *Object {
	if len(l.namespaces) == 0 {
		return nil
	}
	namespace := l.namespaces[0]
	waiting := l.objects[namespace]
	l.namespaces = l.namespaces[1:]
	if delete(l.objects, namespace); len(waiting) > 1 {
		l.namespaces, l.objects[namespace] = append(l.namespaces, namespace), waiting[1:]
	}
	return waiting[0]
}
