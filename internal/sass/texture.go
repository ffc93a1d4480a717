package sass

func (f *Form) assignTextureWidths(data []*Operand) {}
