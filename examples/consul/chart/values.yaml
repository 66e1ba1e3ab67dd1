image: example.test/consul:1.7.3
