pragma solidity ^0.8.20;

contract Wallet {
    address owner = msg.sender;

    receive() external payable {}

    function pay(address payable to, uint amount) external {
        require(tx.origin == owner);
        to.transfer(amount);
    }
}
