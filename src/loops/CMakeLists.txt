ricci_layer(loops ricci_schedule)
