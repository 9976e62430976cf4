pragma solidity ^0.8.20;

contract Token {
    mapping(address => uint) public balances;

    constructor() {
        balances[msg.sender] = 1000;
    }

    function transfer(address to, uint amount) external {
        unchecked { balances[msg.sender] -= amount; }
        balances[to] += amount;
    }
}
